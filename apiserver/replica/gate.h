#pragma once

#include "apiserver/net/loop.h"
#include "apiserver/replica/relay.h"
#include "store/engine/store.h"

namespace muster {

// What a replica adds to the path of a request. It lives on one loop.
class ReplicaGate {
 public:
  using Go = std::function<void(HttpRequest, Respond)>;

  // The arguments must outlive this object.
  ReplicaGate(const Store& store, StoreReplica& replica, Relay& relay, Loop& loop)
      : store_(store), replica_(replica), relay_(relay), loop_(loop) {}

  // Goes on once the store has all that had been acknowledged, or else refuses the request.
  void Enter(HttpRequest request, Respond respond, Go go);

  // Has the leader answer an authenticated request, waiting a little if there is none. It goes on
  // here if this replica becomes the leader meanwhile.
  void ToLeader(HttpRequest request, Respond respond, Go go);

  // Before the loop is destroyed.
  void DropTimer() { retry_.reset(); }

 private:
  struct Held {
    HttpRequest request;
    Respond respond;
    Go go;
    int tries = 0;
  };

  void AskBarrier();
  void TryLeader(const std::shared_ptr<Held>& held);

  const Store& store_;
  StoreReplica& replica_;
  Relay& relay_;
  Loop& loop_;
  std::vector<Held> entering_;  // In this turn of the loop.
  std::vector<std::shared_ptr<Held>> leaderless_;
  Loop::Timer retry_;
};

}  // namespace muster
