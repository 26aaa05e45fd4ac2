// Labels that several parts of Muster read.
#pragma once

#include <string_view>

namespace muster {

inline constexpr std::string_view kZoneLabel = "topology.kubernetes.io/zone";

}  // namespace muster
