// Runs clients against one server through a series of faults.
#pragma once

#include "proof/checker.h"
#include "store/base/status.h"

namespace muster::proof {

enum class Syncs : uint8_t { kHonoured, kIgnored };

// The seed chooses the faults and the requests, though not how the threads interleave. Adds to
// `tally` what happened. Fails if the server cannot start again, or stops answering.
absl::StatusOr<History> RunTrial(uint64_t seed, Syncs syncs, Tally& tally);

}  // namespace muster::proof
