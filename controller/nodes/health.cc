#include "controller/nodes/health.h"

#include "controller/nodes/nodes.h"
#include "store/codec/protobuf.h"
#include "store/rules/pod/pod.h"
#include "store/state/index.h"

namespace muster {

using corev1::Node;
using corev1::NodeCondition;
using corev1::NodeStatus;

Readiness Readiness::Of(const Object& node) {
  for (const WireField& field : WireFields(BytesAt(node.bytes, {Node::kStatusFieldNumber}))) {
    if (field.number != NodeStatus::kConditionsFieldNumber ||
        BytesAt(field.bytes, {NodeCondition::kTypeFieldNumber}) != "Ready")
      continue;
    return {.status = BytesAt(field.bytes, {NodeCondition::kStatusFieldNumber}),
            .reason = BytesAt(field.bytes, {NodeCondition::kReasonFieldNumber}),
            .heartbeat = BytesAt(field.bytes, {NodeCondition::kLastHeartbeatTimeFieldNumber})};
  }
  return {};
}

bool NeedsHeartbeats(const Object& node) {
  return !node.metadata().Label(kSourceLabel) || !Readiness::Of(node).heartbeat.empty() ||
         !BytesAt(node.bytes, {Node::kStatusFieldNumber, NodeStatus::kNodeInfoFieldNumber,
                               corev1::NodeSystemInfo::kKubeletVersionFieldNumber})
              .empty();
}

bool HasFailed(const Object& node) {
  const Readiness readiness = Readiness::Of(node);
  return !TaintFor(readiness).empty() &&
         (readiness.reason != kNeverReportedReason || NeedsHeartbeats(node));
}

std::string_view TaintFor(const Readiness& readiness) {
  if (readiness.status.empty() || readiness.status == "True") return {};
  return readiness.status == "Unknown" ? kUnreachableTaint : kNotReadyTaint;
}

bool IsReadinessTaint(const corev1::Taint& taint) {
  return taint.key() == kNotReadyTaint || taint.key() == kUnreachableTaint;
}

corev1::NodeSpec SpecOf(const Object& node) {
  return Parse<corev1::NodeSpec>(BytesAt(node.bytes, {Node::kSpecFieldNumber}));
}

const ObjectPtr& FindNode(const State& state, std::string_view name) {
  return state.Find(Key{kNodes, "", name}.ToString());
}

}  // namespace muster
