// What the kinds that keep replicas of a pod template have in common.
#pragma once

#include <string>

#include "store/codec/protobuf.h"
#include "store/rules/metadata.h"
#include "store/rules/pod/pod.h"
#include "store/schema/proto/autoscaling_v1.pb.h"
#include "store/value/selector.h"

namespace muster {

template <typename T>
std::string ViewScale(const Object& object) {
  const auto workload = Parse<T>(object.bytes);
  autoscalingv1::Scale scale;
  metav1::ObjectMeta& metadata = *scale.mutable_metadata();
  metadata.set_name(workload.metadata().name());
  metadata.set_namespace_(workload.metadata().namespace_());
  metadata.set_uid(workload.metadata().uid());
  *metadata.mutable_creation_timestamp() = workload.metadata().creation_timestamp();
  scale.mutable_spec()->set_replicas(workload.spec().replicas());
  scale.mutable_status()->set_replicas(workload.status().replicas());
  scale.mutable_status()->set_selector(Selector(workload.spec().selector()).ToString());
  return scale.SerializeAsString();
}

template <typename T>
absl::StatusOr<std::string> MergeScale(const Object& old, std::string_view sent,
                                       Context& /*context*/) {
  auto workload = Parse<T>(old.bytes);
  workload.mutable_spec()->set_replicas(Parse<autoscalingv1::Scale>(sent).spec().replicas());
  return workload.SerializeAsString();
}

template <typename T>
Subresource ScaleOf() {
  return {.name = "scale",
          .merge = MergeScale<T>,
          .type = &TypeOf<autoscalingv1::Scale>(),
          .api_version = "autoscaling/v1",
          .view = ViewScale<T>};
}

// A template whose pods run until they are replaced.
void ValidateLastingTemplate(const corev1::PodTemplateSpec& pod, const Context& context,
                             const Path& at);

// `spec` has a selector and a template, which the selector must select. Returns whether
// the selector is well formed.
template <typename Spec>
bool ValidateSelection(const Spec& spec, const Path& at) {
  std::vector<Cause> problems;
  ValidateSelector(spec.selector(), Path(problems));
  if (!problems.empty()) {
    ValidateSelector(spec.selector(), at["selector"]);
    return false;
  }
  if (!spec.has_selector() ||
      !Selector(spec.selector()).Matches(spec.template_().metadata().labels()))
    at["template.metadata.labels"].Invalid("`selector` does not match template `labels`");
  return true;
}

// What every workload of the `apps` group keeps to. `old` is nullptr for a new one.
template <typename T>
void ValidateWorkload(const T& workload, const T* old, const Path& at) {
  const auto& spec = workload.spec();
  [[maybe_unused]] const bool is_well_formed = ValidateSelection(spec, at);
  if constexpr (requires { spec.replicas(); }) {  // Kubernetes says less of a DaemonSet.
    at["replicas"].AtLeast(spec.replicas(), 0);
    if (!spec.has_selector()) at["selector"].Required();
    if (!is_well_formed) at["selector"].Invalid("invalid label selector");
  }
  if (spec.has_selector() && spec.selector().ByteSizeLong() == 0)
    at["selector"].Invalid("empty selector is invalid");
  if (old != nullptr) at["selector"].Immutable(Equivalent(spec.selector(), old->spec().selector()));
  at["minReadySeconds"].AtLeast(spec.min_ready_seconds(), 0);
}

template <typename Status>
void ValidateReplicaCounts(const Status& status, const Path& at) {
  at["replicas"].AtLeast(status.replicas(), 0);
  at["observedGeneration"].AtLeast(status.observed_generation(), 0);
  at["readyReplicas"].Between(status.ready_replicas(), 0, status.replicas());
  at["availableReplicas"].Between(status.available_replicas(), 0,
                                  std::min(status.ready_replicas(), status.replicas()));
}

}  // namespace muster
