// Packs waiting pods of a site onto new nodes alone, through the scheduler's filters.
#pragma once

#include <span>

#include "controller/plan/node_maker.h"

namespace muster {

struct Packing {
  int64_t nodes = 0;
  int64_t left_out = 0;  // Pods whose affinity or spread no new node could meet.
};

// Takes the pods by falling size, and puts each on the first new node that passes every filter.
Packing FirstFitDecreasing(Site& site, const NodeMaker& maker, std::span<const ClassifiedPod> pods);

// Fills one node at a time with a good mix. It may come out worse than the above.
Packing PackByMixes(Site& site, const NodeMaker& maker, std::span<const ClassifiedPod> pods,
                    int64_t lower_bound);

}  // namespace muster
