#pragma once

#include <memory>
#include <vector>

#include "apiserver/history/time_travel.h"
#include "apiserver/net/loop.h"
#include "apiserver/proxy/proxy.h"
#include "apiserver/replica/gate.h"
#include "apiserver/rest/lister.h"
#include "apiserver/server/api_server.h"
#include "apiserver/server/in_flight.h"
#include "apiserver/server/metrics.h"
#include "apiserver/watch/hub.h"
#include "store/base/idle.h"

namespace muster {

// What the routers of all loops share. Thread-safe.
struct Services {
  Services(Store& store, ApiOptions options)
      : store(store),
        options(std::move(options)),
        metrics(store),
        past(store),
        lister(store, past.loop()),
        relay(this->options.replica != nullptr
                  ? std::make_unique<Relay>(*this->options.replica, this->options.peer_access)
                  : nullptr),
        proxy(store, this->options.proxy_tls, this->options.port, relay.get()) {
    encoder.Post(GiveWayToAll);
  }

  Store& store;
  const ApiOptions options;
  InFlight in_flight;
  Metrics metrics;
  PastStates past;
  Lister lister;
  std::unique_ptr<Relay> relay;
  Proxy proxy;
  Loop workers{"worker", 3};   // For what reads the disk or waits.
  Loop listers{"lister", 2};   // For long lists, which must not queue behind those waits.
  Loop encoder{"encoder", 1};  // Encodes lists ahead, on time that no other thread wants.
};

// Answers the requests of one loop, on which it lives.
class Router {
 public:
  Router(Services& services, Loop& loop);

  void Handle(HttpRequest request, Respond respond);

  WatchHub& hub() { return hub_; }

  // Call it once the loop has stopped. The router outlives the loop, which its timers must not.
  void DropTimers();

 private:
  // What is needed to answer a write once it is on disk.
  struct Reply {
    Format format;
    std::vector<std::string> warnings;
    Respond respond;
  };

  struct Heartbeat {
    Url url;
    HttpRequest request;
    Respond respond;
  };

  // These answer through `respond`, unless they return an error.
  absl::Status Route(HttpRequest request, Respond& respond);
  absl::Status Dispatch(const State& state, HttpRequest request, Url url, Respond& respond);
  absl::Status ServePath(const State& state, HttpRequest request, Url url, Respond& respond);
  absl::Status ServePast(PastRequest request, Respond& respond);
  absl::Status ServeResource(const State& state, Call call, Respond& respond);
  absl::Status List(Call call, Respond& respond);
  absl::Status Write(const State& state, const Call& call, Verb verb, Respond& respond);

  void Hold(Heartbeat heartbeat);
  void ServeHeartbeats();
  // Dispatches a request that has waited, on the newest state.
  void Resume(Url url, HttpRequest request, Respond respond);
  void Offload(std::function<absl::StatusOr<HttpResponse>()> work, Respond respond,
               Loop Services::*pool = &Services::workers);
  void SubmitWrites();
  void Submit(std::vector<PendingWrite> writes, std::vector<Reply> replies);

  Services& services_;
  Loop& loop_;
  WatchHub hub_;
  std::optional<ReplicaGate> gate_;
  Metrics::Recorder recorder_;
  // The writes of one turn of the loop go to the core together.
  std::vector<PendingWrite> writes_;
  std::vector<Reply> replies_;
  std::vector<Heartbeat> heartbeats_;
  Loop::Timer wait_;  // Of the first of those.
};

}  // namespace muster
