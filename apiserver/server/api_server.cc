#include "apiserver/server/api_server.h"

#include <future>

#include "apiserver/server/drain.h"
#include "apiserver/server/router.h"
#include "store/engine/switchboard.h"

namespace muster {

ApiServer::ApiServer(Store& store, ApiOptions options, int threads)
    : services_(std::make_unique<Services>(store, std::move(options))) {
  for (int i = 0; i < threads; ++i) {
    loops_.push_back(std::make_unique<Loop>("api", 1));
    routers_.push_back(std::make_unique<Router>(*services_, *loops_.back()));
  }
}

ApiServer::~ApiServer() {
  for (const auto& loop : loops_) loop->Stop();
  services_->store.switchboard().Close();
  services_->workers.Stop();
  services_->listers.Stop();
  services_->encoder.Stop();
  services_->past.loop().Stop();
  services_->relay.reset();
  for (const auto& router : routers_) router->hub().Unsubscribe();
  // After this the store holds no callback that would post to a loop.
  services_->store.WriteAll({});
  services_->store.switchboard().Open();
  for (const auto& router : routers_) router->DropTimers();
  // In order: the first holds the acceptor, and with it a socket of another.
  for (auto& loop : loops_) loop.reset();
}

std::vector<Listener::Lane> ApiServer::Lanes() {
  std::vector<Listener::Lane> lanes;
  lanes.reserve(loops_.size());
  for (size_t i = 0; i < loops_.size(); ++i)
    lanes.push_back({*loops_[i], std::bind_front(&Router::Handle, routers_[i].get())});
  return lanes;
}

void ApiServer::Serve(const Listener& listener, const TlsContext& tls) {
  listener.Serve(tls, Lanes());
}

void ApiServer::EndWatches() {
  for (const auto& router : routers_)
    router->hub().loop().Post([&hub = router->hub()] { hub.EndWatches(); });
}

void ApiServer::AbandonRelayed() { services_->relay->Abandon(); }

void ApiServer::Ask(HttpRequest request,
                    const std::function<void(int, std::string_view)>& receive) {
  const auto ended = std::make_shared<std::promise<void>>();
  Begin(std::move(request), receive, [ended] { ended->set_value(); });
  ended->get_future().wait();
}

void ApiServer::Begin(HttpRequest request, ReceivePart receive, std::function<void()> done) {
  loops_[0]->Post([this, request = std::move(request), receive = std::move(receive),
                   done = std::move(done)]() mutable {
    routers_[0]->Handle(std::move(request), [this, receive, done](HttpResponse response) {
      Drain(*loops_[0], std::move(response), receive, done);
    });
  });
}

}  // namespace muster
