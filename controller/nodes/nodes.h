// The controllers that stand between Nodes and whatever runs on them.
#pragma once

#include <memory>

#include "store/engine/controller.h"

namespace muster {

// On a Node that a source keeps: the source's name.
inline constexpr std::string_view kSourceLabel = "muster/source";

}  // namespace muster
