#pragma once

#include <list>
#include <string>

#include "apiserver/net/loop.h"
#include "store/engine/store.h"

namespace muster {

// Builds states of the past, a kind at a time, and keeps the last few while they are in use.
// It has a thread of its own, so only one is ever being built.
class PastStates {
 public:
  // `store` must outlive this object.
  explicit PastStates(const Store& store) : store_(store) {}
  PastStates(const PastStates&) = delete;
  PastStates& operator=(const PastStates&) = delete;
  ~PastStates() { loop_.Stop(); }

  // On which the rest must be called.
  Loop& loop() { return loop_; }

  // Returns a state with the objects of one `Key::resource`, and no others.
  absl::StatusOr<State> Objects(Revision revision, std::string_view kind);

  // Returns a state with only what says which kinds are served.
  absl::StatusOr<State> Definitions(Revision revision);

 private:
  using Kinds = std::vector<std::string>;

  struct Kept {
    Kinds kinds;
    State state;
  };

  absl::StatusOr<State> Find(Revision revision, const Kinds& kinds);
  absl::StatusOr<State> Build(Revision revision, const Kinds& kinds, const State* earlier) const;

  const Store& store_;
  Loop loop_{"past", 1};
  std::list<Kept> kept_;  // The last used comes first.
  Loop::Timer expiry_;
};

}  // namespace muster
