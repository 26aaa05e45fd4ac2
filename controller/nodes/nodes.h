// The controllers that stand between Nodes and whatever runs on them.
#pragma once

#include <memory>

#include "store/engine/controller.h"

namespace muster {

// On a Node that a source keeps: the source's name.
inline constexpr std::string_view kSourceLabel = "muster/source";

enum class NodeScope : uint8_t { kAllNodes, kMinions };

// Keeps the not-ready taint on a Node unless, and until, it is Ready.
std::unique_ptr<Controller> MakeReadinessTainter(std::string_view name, NodeScope scope);

// Plays the kubelet of every Node: it is Ready, and its pods start and stop at once.
std::unique_ptr<Controller> MakeSimulator(std::string_view name);

}  // namespace muster
