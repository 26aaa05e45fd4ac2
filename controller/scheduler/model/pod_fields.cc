#include "controller/scheduler/model/pod_fields.h"

#include "store/base/text.h"
#include "store/codec/protobuf.h"
#include "store/rules/conditions.h"
#include "store/schema/proto/core_v1.pb.h"

namespace muster {
namespace {

using corev1::Pod;
using corev1::PodSpec;
using corev1::PodStatus;

std::string_view SpecOf(std::string_view pod) { return BytesAt(pod, {Pod::kSpecFieldNumber}); }
std::string_view StatusOf(std::string_view pod) { return BytesAt(pod, {Pod::kStatusFieldNumber}); }

int64_t SecondsOf(std::string_view time) {
  return static_cast<int64_t>(FindField(time, metav1::Time::kSecondsFieldNumber).integer);
}

}  // namespace

bool IsFinished(std::string_view pod) {
  return IsOneOf(BytesAt(StatusOf(pod), {PodStatus::kPhaseFieldNumber}), {"Succeeded", "Failed"});
}

bool AwaitsNode(const Object& pod) {
  const std::string_view spec = SpecOf(pod.bytes);
  return BytesAt(spec, {PodSpec::kNodeNameFieldNumber}).empty() &&
         FindField(spec, PodSpec::kSchedulingGatesFieldNumber).number == 0 &&
         !pod.metadata().is_terminating() && !IsFinished(pod.bytes);
}

std::string_view NominatedNodeOf(const Object& pod) {
  return BytesAt(StatusOf(pod.bytes), {PodStatus::kNominatedNodeNameFieldNumber});
}

std::optional<int64_t> StartedSecondsOf(const Object& pod) {
  const WireField start = FindField(StatusOf(pod.bytes), PodStatus::kStartTimeFieldNumber);
  return start.number != 0 ? std::optional(SecondsOf(start.bytes)) : std::nullopt;
}

bool IsBeingPreempted(const Object& pod) {
  if (!pod.metadata().is_terminating()) return false;
  const auto status = Parse<PodStatus>(StatusOf(pod.bytes));
  const corev1::PodCondition* target = FindCondition(status.conditions(), "DisruptionTarget");
  return target != nullptr && target->status() == "True" && target->reason() == kPreemptedReason;
}

ObjectPtr BoundTo(const Object& pod, std::string_view node) {
  return std::make_shared<Object>(
      pod.key,
      WithInnerField(pod.bytes, Pod::kSpecFieldNumber, PodSpec::kNodeNameFieldNumber, node),
      pod.revision);
}

}  // namespace muster
