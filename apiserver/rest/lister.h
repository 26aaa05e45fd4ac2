#pragma once

#include <deque>
#include <mutex>

#include "apiserver/net/loop.h"
#include "apiserver/rest/selection.h"
#include "store/engine/store.h"

namespace muster {

// Answers lists: whole, in pages, or as of a recent revision. Thread-safe.
class Lister {
 public:
  // Old states are freed on `loop`. It has one thread, and must stop before this object ends and
  // be destroyed after it.
  Lister(const Store& store, Loop& loop) : store_(store), loop_(loop) {}

  // At a brief pace, it returns nothing if the list is long or its state is no longer in memory.
  absl::StatusOr<std::optional<HttpResponse>> List(const Call& call, Pace pace);

 private:
  // A state from which a client has more pages to fetch. It is right for keys under `prefix`.
  struct Pin {
    State state;
    std::string prefix;
    Uptime until;
  };

  absl::StatusOr<std::optional<State>> StateAt(Revision revision, const std::string& prefix,
                                               Pace pace);
  void Keep(const State& state, const std::string& prefix);
  void DropPins();

  const Store& store_;
  Loop& loop_;
  Loop::Timer expiry_;  // Of the newest pin, in case no later list drops it. Only for `loop_`.
  std::mutex mutex_;
  std::deque<Pin> pins_;
};

}  // namespace muster
