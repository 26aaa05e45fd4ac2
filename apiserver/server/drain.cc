#include "apiserver/server/drain.h"

#include "apiserver/net/relayed_stream.h"

namespace muster {
namespace {

constexpr Duration kMaxRelayTime = std::chrono::seconds(30);
constexpr size_t kMaxRelayedBytes = size_t{64} << 20;

// Its deadline keeps it alive.
struct RelayedBody : std::enable_shared_from_this<RelayedBody> {
  void Start(Loop& loop) {
    deadline = loop.After(kMaxRelayTime, [self = shared_from_this()] { self->End(false); });
    response.rest->set_wake([&loop, weak = weak_from_this()] {
      loop.Post([weak] {
        if (const auto self = weak.lock()) self->Read();
      });
    });
    Read();
  }

  void Read() {
    while (response.rest != nullptr) {
      std::string part;
      const BodyStream::Flow flow = response.rest->Read(part);
      bytes += part.size();
      if (bytes > kMaxRelayedBytes) return End(false);
      receive(response.status, part);
      if (flow == BodyStream::Flow::kIdle) return;
      if (flow == BodyStream::Flow::kEnd) End(!RelayedStream::BrokeOff(response.rest.get()));
    }
  }

  void End(bool is_whole) {
    if (!is_whole) receive(502, "");
    response.rest.reset();
    deadline.reset();
    done();
  }

  HttpResponse response;
  ReceivePart receive;
  Loop::Task done;
  Loop::Timer deadline;
  size_t bytes = 0;
};

}  // namespace

void Drain(Loop& loop, HttpResponse response, ReceivePart receive, Loop::Task done) {
  receive(response.status, response.body);
  if (RelayedStream::Of(response.rest.get()) != nullptr) {
    const auto body = std::make_shared<RelayedBody>();
    body->response = std::move(response);
    body->receive = std::move(receive);
    body->done = std::move(done);
    return body->Start(loop);
  }
  // An idle stream has ended too, since nobody else can write to a store within the process.
  for (bool has_more = response.rest != nullptr; has_more;) {
    std::string part;
    has_more = response.rest->Read(part) == BodyStream::Flow::kMore;
    receive(response.status, part);
  }
  done();
}

}  // namespace muster
