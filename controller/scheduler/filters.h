// Whether a pod can go to a node. Each rule is pure, and its reason is text only on request.
#pragma once

#include <span>
#include <string>

#include "controller/scheduler/node_state.h"

namespace muster {

// In the order in which they are checked. A node is rejected for the first that applies.
enum class Rejection : uint8_t {
  kNone,
  kUnsupported,
  kNotNamed,
  kCordoned,
  kTainted,
  kNotSelected,
  kPortTaken,
  kNoRoom,
  kDiskTaken
};

// The rules that do not depend on what runs on the node.
Rejection CheckConstraints(const Constraints& constraints, const NodeState& node);

Rejection CheckAll(const PodClass& pod, const NodeState& node);

// Why no node takes the pod, in Kubernetes' words: "0/3 nodes are available: 3 Insufficient cpu."
// `nodes` may hold nullptr, which is passed over.
std::string ExplainRejections(const PodClass& pod, std::span<const NodeState* const> nodes);

}  // namespace muster
