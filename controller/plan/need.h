// Lower bounds on the nodes that some pods take, by arithmetic alone.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "controller/plan/site.h"

namespace muster {

struct ResourceNeed {
  std::string resource;  // Or a host port, as in "port 80/TCP".
  double total = 0;
  double each_node = 0;  // What a new node has left beside the pods that it starts with.
  int64_t nodes = 0;
};

// Each of `pods` must fit on `fresh`, a new node, when it is alone there.
std::vector<ResourceNeed> NeedByResource(Site& site, std::span<const ClassifiedPod> pods,
                                         const NodeState& fresh);

// No packing takes fewer nodes. It also counts pods that cannot share a node, by their size or by
// anti-affinity.
int64_t LowerBound(Site& site, std::span<const ClassifiedPod> pods, const NodeState& fresh);

}  // namespace muster
