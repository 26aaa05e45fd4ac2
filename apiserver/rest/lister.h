#pragma once

#include <deque>
#include <mutex>

#include "apiserver/rest/selection.h"
#include "store/engine/store.h"

namespace muster {

// Answers lists: whole, in pages, or as of a recent revision. Thread-safe.
class Lister {
 public:
  explicit Lister(const Store& store) : store_(store) {}

  // Returns nothing if the state that the call needs is no longer in memory and not `may_read_log`.
  absl::StatusOr<std::optional<HttpResponse>> List(const Call& call, bool may_read_log);

 private:
  // A state from which a client has more pages to fetch. It is right for keys under `prefix`.
  struct Pin {
    State state;
    std::string prefix;
    Uptime until;
  };

  absl::StatusOr<std::optional<State>> StateAt(Revision revision, const std::string& prefix,
                                               bool may_read_log);
  void Keep(const State& state, const std::string& prefix);

  const Store& store_;
  std::mutex mutex_;
  std::deque<Pin> pins_;
};

}  // namespace muster
