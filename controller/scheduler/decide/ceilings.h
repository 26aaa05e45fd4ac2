// Cheap upper bounds on the scores by resources, so that few blocks need their exact ones.
#pragma once

#include "controller/scheduler/decide/resources.h"

namespace muster {

// Whether Ceilings is right for this scoring.
inline bool HasCeilings(const ResourceScoring& scoring) {
  return scoring.query.profile.strategy == Profile::Strategy::kLeastAllocated;
}

// Returns a merit for each block that may have room, which no node in it exceeds. It names the
// block's first slot. `admitted` is 0 or kRejected for each slot.
std::vector<Merit> Ceilings(const ResourceScoring& scoring, Integers admitted);

}  // namespace muster
