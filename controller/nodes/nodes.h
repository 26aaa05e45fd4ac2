// What the minion registry and the controllers of Nodes agree on.
#pragma once

#include <string_view>

#include "store/engine/controller.h"

namespace muster {

// On a Node that a source keeps: the source's name.
inline constexpr std::string_view kSourceLabel = "muster/source";

}  // namespace muster
