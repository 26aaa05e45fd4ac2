#pragma once

#include <string>
#include <vector>

#include "store/log/log.h"

namespace muster {

struct ReplayCheck {
  struct Mismatch {
    Revision revision = 0;
    std::string pod;  // "namespace/name"
    std::string logged;
    std::string derived;  // Empty if no node would take the pod.
  };

  int64_t events = 0;
  int64_t decisions = 0;
  int64_t mismatches = 0;
  int64_t under_other_policy = 0;  // Decisions under another than the last, checked under theirs.
  int64_t under_other_rules = 0;   // Bindings that were passed over.
  std::vector<Mismatch> first_mismatches;
};

// Folds what is kept of the log up to `present`, and derives each of the scheduler's bindings again
// from the state before it. Bindings that others made are taken as given.
absl::StatusOr<ReplayCheck> CheckReplay(const Log& log, const State& present);

}  // namespace muster
