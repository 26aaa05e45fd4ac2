// The controllers that stand between Nodes and whatever runs on them.
#pragma once

#include <memory>

#include "store/engine/controller.h"

namespace muster {

// On a Node that a source keeps: the source's name.
inline constexpr std::string_view kSourceLabel = "muster/source";

// Plays the kubelet of every Node: it is Ready, and its pods start and stop at once.
std::unique_ptr<Controller> MakeSimulator(std::string_view name);

}  // namespace muster
