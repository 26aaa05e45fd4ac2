#include "proof/local_transport.h"

#include <condition_variable>
#include <future>

#include "store/access/user.h"

namespace muster::proof {

// The body is read only when the client asks for more, so a slow client falls behind.
class LocalTransport::Connection : public std::enable_shared_from_this<Connection> {
 public:
  explicit Connection(const Listener::Lane& lane) : lane_(lane) {}

  bool Run(HttpRequest request, const Receive& receive) {
    lane_.loop.Post([self = shared_from_this(), request = std::move(request)] {
      self->lane_.handler(request, [self](HttpResponse response) { self->Begin(response); });
    });
    std::optional<Part> part;
    while ((part = AwaitPart()) && receive(part->status, part->text) && !part->is_last) PostRead();
    lane_.loop.Post([self = shared_from_this()] {
      self->is_closed_ = true;
      self->body_.reset();
    });
    return part.has_value();
  }

  void Cut() {
    const std::scoped_lock lock(mutex_);
    is_cut_ = true;
    changed_.notify_one();
  }

 private:
  struct Part {
    int status;
    std::string text;
    bool is_last;
  };

  std::optional<Part> AwaitPart() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return part_ || is_cut_; });
    return std::exchange(part_, std::nullopt);
  }

  void Send(Part part) {
    const std::scoped_lock lock(mutex_);
    if (!is_cut_) part_ = std::move(part);
    changed_.notify_one();
  }

  void Begin(HttpResponse& response) {
    if (is_closed_) return;
    status_ = response.status;
    body_ = std::move(response.rest);
    if (body_ != nullptr) {
      body_->set_wake([this] {
        if (std::exchange(is_idle_, false)) PostRead();
      });
    }
    Send({status_, std::move(response.body), body_ == nullptr});
  }

  void PostRead() {
    lane_.loop.Post([self = shared_from_this()] { self->Read(); });
  }

  void Read() {
    if (is_closed_) return;
    std::string text;
    const BodyStream::Flow flow = body_->Read(text);
    is_idle_ = flow == BodyStream::Flow::kIdle && text.empty();
    if (!is_idle_) Send({status_, std::move(text), flow == BodyStream::Flow::kEnd});
  }

  const Listener::Lane& lane_;

  // The loop's.
  int status_ = 0;
  std::unique_ptr<BodyStream> body_;
  bool is_idle_ = false;
  bool is_closed_ = false;

  std::mutex mutex_;  // Guards the rest.
  std::condition_variable changed_;
  std::optional<Part> part_;
  bool is_cut_ = false;
};

LocalTransport::~LocalTransport() {
  // Each connection has asked its loop to close it.
  for (const Listener::Lane& lane : lanes_) {
    const auto closed = std::make_shared<std::promise<void>>();
    lane.loop.Post([closed] { closed->set_value(); });
    closed->get_future().wait();
  }
}

bool LocalTransport::Exchange(const ClientRequest& request, const Receive& receive) {
  const auto connection = std::make_shared<Connection>(lanes_[turn_++ % lanes_.size()]);
  {
    const std::scoped_lock lock(mutex_);
    if (is_cut_) return false;
    connections_.insert(connection);
  }
  const bool is_whole = connection->Run(
      {.method = request.method,
       .target = request.target,
       .headers = {{"content-type", request.content_type}, {"accept", request.accept}},
       .body = request.body,
       .user = std::make_shared<User>(User{"admin", {std::string(kMastersGroup)}})},
      receive);
  const std::scoped_lock lock(mutex_);
  connections_.erase(connection);
  return is_whole;
}

void LocalTransport::Cut() {
  const std::scoped_lock lock(mutex_);
  is_cut_ = true;
  for (const auto& connection : connections_) connection->Cut();
}

}  // namespace muster::proof
