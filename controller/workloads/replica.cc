#include "controller/workloads/replica.h"

#include "controller/runtime/owning.h"
#include "store/codec/protobuf.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/state/index.h"
#include "store/state/metadata_fields.h"
#include "store/value/timestamp.h"

namespace muster {
namespace {

using corev1::Pod;
using corev1::PodCondition;
using corev1::PodStatus;

std::string_view PhaseOf(const Object& pod) {
  return BytesAt(pod.bytes, {Pod::kStatusFieldNumber, PodStatus::kPhaseFieldNumber});
}

int32_t DeletionCostOf(const Object& pod) {
  return ParseInteger<int32_t>(AnnotationOf(pod, "controller.kubernetes.io/pod-deletion-cost"))
      .value_or(0);
}

}  // namespace

Replica::Replica(const Object& pod)
    : object(&pod),
      node(NodeOfPod(pod.bytes)),
      phase(PhaseOf(pod)),
      is_terminating(pod.metadata().is_terminating()) {
  for (const WireField& field : WireFields(BytesAt(pod.bytes, {Pod::kStatusFieldNumber}))) {
    if (field.number == PodStatus::kContainerStatusesFieldNumber ||
        field.number == PodStatus::kInitContainerStatusesFieldNumber) {
      restarts += static_cast<int32_t>(
          FindField(field.bytes, corev1::ContainerStatus::kRestartCountFieldNumber).integer);
    } else if (field.number == PodStatus::kConditionsFieldNumber &&
               BytesAt(field.bytes, {PodCondition::kTypeFieldNumber}) == "Ready" &&
               BytesAt(field.bytes, {PodCondition::kStatusFieldNumber}) == "True") {
      ready_since = TimeOf(Parse<metav1::Time>(
          BytesAt(field.bytes, {PodCondition::kLastTransitionTimeFieldNumber})));
    }
  }
}

bool Replica::IsAvailable(int32_t min_ready_seconds, WallTime now, Plan& plan) const {
  if (!ready_since || min_ready_seconds == 0) return is_ready();
  const Duration left = *ready_since + std::chrono::seconds(min_ready_seconds) - now;
  // The clock may be set forwards meanwhile.
  if (left > Duration()) plan.AgainAfter(std::min<Duration>(left, std::chrono::minutes(1)));
  return left <= Duration();
}

std::vector<Replica> ReplicasOf(const std::vector<ObjectPtr>& pods) {
  std::vector<Replica> replicas;
  replicas.reserve(pods.size());
  for (const ObjectPtr& pod : pods) replicas.emplace_back(*pod);
  return replicas;
}

void SortForDeletion(std::vector<Replica>& replicas) {
  absl::flat_hash_map<std::string_view, int> crowding;
  for (const Replica& replica : replicas) ++crowding[replica.node];
  const auto worth = [&](const Replica& each) {
    return std::tuple(!each.node.empty(), each.phase == "Running", each.is_ready(),
                      DeletionCostOf(*each.object), -crowding[each.node],
                      WallTime() - each.ready_since.value_or(WallTime()), -each.restarts,
                      WallTime() - CreationOf(*each.object));
  };
  std::vector<std::pair<decltype(worth(replicas.front())), Replica>> ranked;
  ranked.reserve(replicas.size());
  for (const Replica& replica : replicas) ranked.emplace_back(worth(replica), replica);
  std::ranges::stable_sort(ranked, {}, [](const auto& each) { return each.first; });
  std::ranges::transform(ranked, replicas.begin(), [](const auto& each) { return each.second; });
}

Pod PodFrom(const Object& workload, const corev1::PodTemplateSpec& from) {
  Pod pod;
  metav1::ObjectMeta& metadata = *pod.mutable_metadata();
  metadata.set_generate_name(
      Concat(workload.name(), CheckDnsSubdomain(Concat(workload.name(), "a")).empty() ? "-" : ""));
  metadata.set_namespace_(std::string(workload.metadata().namespace_name()));
  *metadata.mutable_labels() = from.metadata().labels();
  *metadata.mutable_annotations() = from.metadata().annotations();
  *metadata.mutable_finalizers() = from.metadata().finalizers();
  *metadata.add_owner_references() = ControlledBy(workload);
  *pod.mutable_spec() = from.spec();
  return pod;
}

int64_t RoomBeside(const std::vector<Replica>& replicas) {
  constexpr int64_t kFewestAtOnce = 64;
  constexpr int64_t kMostUnbound = 50'000;
  constexpr int64_t kMostInAll = 200'000;
  const int64_t all = std::ssize(replicas);
  const int64_t unbound = std::ranges::count(replicas, "", &Replica::node);
  return std::max<int64_t>(0, std::min({std::clamp(all, kFewestAtOnce, kMostWritesAtOnce),
                                        kMostUnbound - unbound, kMostInAll - all}));
}

}  // namespace muster
