#pragma once

#include <string_view>

#include "store/state/state.h"

namespace muster {

inline constexpr std::string_view kGaps = "gaps.muster";

// The address of the cluster of which `state` is a recording, or nothing. A recording takes no
// writes but the recorder's, and its roles and bindings grant nothing.
std::string_view RecordedFrom(const State& state);

}  // namespace muster
