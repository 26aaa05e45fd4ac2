#pragma once

#include <optional>
#include <string>
#include <vector>

#include "controller/replay/what_if/timeline.h"
#include "store/log/log.h"

namespace muster {

// What a part of a log asked of its scheduler, and what came of it.
struct Workload {
  struct Pod {
    ObjectPtr object;  // As it arrived, without a status.
    GaugedAmounts requests;
    Duration arrival{};
    // From its binding to its end, or all its life if it was never bound. Nothing if it has no end.
    std::optional<Duration> running_time;
    std::string logged_node;
    bool belongs_to_node = false;  // As that of a DaemonSet does.
  };

  struct Change {
    Duration at{};
    Event event;
  };

  WallTime start;
  Duration length{};
  std::vector<Pod> pods;        // By arrival.
  std::vector<Change> changes;  // Of all else that decisions read, in order.
  Timeline logged;
};

// The arguments are as for ScanStretch.
absl::StatusOr<Workload> ReadWorkload(const Log& log, const State& present, Revision after,
                                      Revision last);

}  // namespace muster
