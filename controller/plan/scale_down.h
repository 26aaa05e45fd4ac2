#pragma once

#include <optional>
#include <string>
#include <vector>

#include "controller/plan/evacuation.h"

namespace muster {

// Requests over allocatable. A share is missing if the node has none of the resource.
struct Reservation {
  // That of GPUs if the node has any, and else the larger of the other two.
  std::optional<double> overall() const { return gpus ? gpus : std::max(cpu, memory); }

  std::string node;
  std::optional<double> cpu;
  std::optional<double> memory;
  std::optional<double> gpus;
  int64_t pods = 0;
};

Reservation ReservationOf(const NodeState& node);

struct ScaleDown {
  struct Blocked {
    std::string node;
    std::string reason;
  };

  std::vector<Reservation> reservations;  // Of all nodes, by name.
  std::vector<std::string> remove;
  std::vector<Move> moves;  // In the order in which the scheduler made them.
  std::vector<Blocked> blocked;
  std::vector<std::string> warnings;
};

// Which of the nodes that are reserved up to `threshold` can go together.
ScaleDown PlanScaleDown(Site& site, double threshold, WallTime now);

// What follows if these nodes are lost at once. They are all removed or all blocked. No rule or
// budget stops a loss, so those give only warnings, and a move may have no destination.
ScaleDown PlanLoss(Site& site, const std::vector<ObjectPtr>& nodes, WallTime now);

}  // namespace muster
