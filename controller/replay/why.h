#pragma once

#include <optional>
#include <string>

#include "controller/replay/pod_life.h"
#include "controller/scheduler/decide/explain.h"

namespace muster {

// A decision, derived again by this program from the objects of a revision.
struct Derivation {
  Revision revision = 0;
  ObjectPtr pod;  // As the decision saw it.
  Explanation explanation;
  int rules = 0;                  // The version that was in force.
  bool had_other_policy = false;  // Than today's. It was derived under its own.
  bool is_other_schedulers = false;
};

struct Why {
  PodLife life;
  // From just before the binding or the withdrawal, or else from the revision that was asked about.
  Derivation placement;
  std::optional<Derivation> preemption;  // From just before the last one.
};

// Explains the newest life of the pod `key` as it stood at `revision`, if it had one by then.
// `present` is a durable state, no older than that.
absl::StatusOr<std::optional<Why>> FindWhy(const Log& log, const State& present,
                                           std::string_view key, Revision revision);

}  // namespace muster
