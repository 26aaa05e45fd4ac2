// What would have to change for a node to take a pod.
#pragma once

#include <string>
#include <vector>

#include "controller/scheduler/decide/query.h"

namespace muster {

struct Miss {
  std::vector<std::string> obstacles;  // Each is to follow the node's name.
  // Above zero. It grows with the shortages, and most with obstacles that time will not remove.
  double distance = 0;
};

Miss DescribeMiss(const Query& query, const NodeState& node);

}  // namespace muster
