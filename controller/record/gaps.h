#pragma once

#include "store/state/state.h"
#include "store/value/json.h"

namespace muster::record {

// The last gap of each kind that has had one, the oldest first, as `status` shows them.
Json DescribeGaps(const State& state);

}  // namespace muster::record
