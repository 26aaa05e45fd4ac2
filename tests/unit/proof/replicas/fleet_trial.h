// Runs clients against three replicas through a series of faults.
#pragma once

#include "proof/checker.h"
#include "proof/replicas/fleet.h"

namespace muster::proof {

// Starts `fleet`, and adds to `tally` what happened. Fails if the replicas stop serving, or if they
// end with different logs.
absl::StatusOr<History> RunFleetTrial(Fleet& fleet, uint64_t seed, Tally& tally);

}  // namespace muster::proof
