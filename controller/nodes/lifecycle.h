// The controllers that follow a node's health, and act on its pods. docs/nodes.md has their rules.
// A `vigil` must outlive the controller that is given it.
#pragma once

#include <memory>

#include "controller/nodes/options.h"
#include "controller/nodes/vigil.h"

namespace muster {

// The source of the Events about nodes.
inline constexpr std::string_view kNodeController = "node-controller";

enum class NodeScope : uint8_t { kAllNodes, kMinions };

// Turns a Node's conditions Unknown when its kubelet falls silent. A simulated one never does.
std::unique_ptr<Controller> MakeHeartbeatMonitor(std::string_view name, const Vigil& vigil,
                                                 bool simulates);

// Keeps the NoSchedule taints that mirror a Node's conditions and its cordon.
std::unique_ptr<Controller> MakeConditionTainter(std::string_view name, NodeScope scope);

// Gives failed nodes their NoExecute taint, at the pace that their zone's health allows.
std::unique_ptr<Controller> MakeFailureTainter(std::string_view name, const Vigil& vigil);

// Marks the pods of a failed node as not Ready.
std::unique_ptr<Controller> MakePodReadinessMarker(std::string_view name);

// Records that a node has joined, failed, rebooted or left.
std::unique_ptr<Controller> MakeNodeAnnouncer(std::string_view name, bool simulates);

// Deletes the pods that do not, or no longer, tolerate their node's NoExecute taints.
std::unique_ptr<Controller> MakeTaintEvictor(std::string_view name, const Vigil& vigil);

// Fails and deletes the pods that no kubelet will ever finish.
std::unique_ptr<Controller> MakeStrandedPodCollector(std::string_view name, const Vigil& vigil);

// Deletes the oldest finished pods beyond 12,500.
std::unique_ptr<Controller> MakeFinishedPodCollector(std::string_view name);

// Gives each Node a `podCIDR`.
std::unique_ptr<Controller> MakePodRangeAllocator(std::string_view name, const PodRanges& ranges);

}  // namespace muster
