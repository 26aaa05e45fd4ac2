#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "controller/scheduler/model/fleet.h"

namespace muster {

struct Explanation {
  struct Node {
    std::string name;
    std::vector<std::string> rejected;   // In Kubernetes' words. Empty if the pod fits.
    std::vector<std::string> obstacles;  // All of them, each to follow the name: "lacks 200m cpu".
    int64_t total = 0;
    std::vector<std::pair<std::string_view, int64_t>> scores;  // By plugin, weighted.
    int64_t pods = 0;
  };

  std::string node;                  // The choice, or empty.
  bool is_nominated = false;         // It was chosen unscored, because room had been made there.
  std::vector<Node> nodes;           // Those that fit, the best first; then the nearest miss first.
  std::string refusal;               // Why the pod is rejected as a whole, or why its gang waits.
  std::string message;               // Of the condition PodScheduled, if no node is chosen.
  std::string preempts_on;           // If no node fits, but evictions would make room.
  std::vector<std::string> victims;  // "namespace/name"
};

// `pod` has no node. One of an unknown scheduler is ranked under the usual profile.
Explanation Explain(Fleet& fleet, const ObjectPtr& pod);

}  // namespace muster
