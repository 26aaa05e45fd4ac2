#pragma once

#include <span>
#include <string>
#include <vector>

#include "controller/plan/drain.h"

namespace muster {

struct Move {
  ClassifiedPod pod;
  std::string to;  // Empty if it fits nowhere.
  std::string why_not;
  bool lacks_only_room = false;  // On some node.
};

struct LeavingNode {
  ObjectPtr node;
  Drain drain;
};

// Takes the nodes away together in a draft, and has the scheduler place their pods: by priority,
// and the largest first. Expendable pods come last, and are left out if they fit nowhere.
std::vector<Move> Evacuate(Site& site, std::span<const LeavingNode* const> nodes);

}  // namespace muster
