#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/log/log.h"

namespace muster {

// What the log says of one pod's placement. Each event has its `before`.
struct PodLife {
  struct Preemption {
    Event nomination;
    Revision decided_at = 0;           // Just before its transaction.
    std::vector<std::string> victims;  // "namespace/name"
  };

  struct Eviction {
    Event event;
    std::string preemptor;  // "namespace/name"
  };

  Event last;                       // Its last change, which may be its deletion.
  std::optional<Event> binding;     // The change that gave it a node, which may be its creation.
  std::optional<Event> withdrawal;  // The change that ended its wait without one.
  std::vector<Preemption> preemptions;  // By the scheduler for this pod, oldest first.
  std::optional<Eviction> eviction;     // By the scheduler for another.
  Revision nominated_at = 0;            // Just before the scheduler last nominated a node for it.
  Revision earlier_life = 0;            // The deletion of the last pod that had its name.
};

// Reads the newest life of the pod `key` that began by `last`, as far as `last`.
// `present` is a durable state, no older than that.
absl::StatusOr<std::optional<PodLife>> ReadPodLife(const Log& log, const State& present,
                                                   std::string_view key, Revision last);

// "namespace/name".
std::string PodNameOf(const Object& pod);

}  // namespace muster
