// ReplicationControllers and ReplicaSets.
#include "store/codec/protobuf.h"
#include "store/rules/kinds.h"
#include "store/rules/metadata.h"
#include "store/rules/pod/pod.h"
#include "store/schema/proto/apps_v1.pb.h"
#include "store/schema/proto/autoscaling_v1.pb.h"
#include "store/value/selector.h"

namespace muster {
namespace {

using appsv1::ReplicaSet;
using autoscalingv1::Scale;
using corev1::ReplicationController;

template <typename T>
std::string ViewScale(const Object& object) {
  const auto workload = Parse<T>(object.bytes);
  Scale scale;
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
  workload.mutable_spec()->set_replicas(Parse<Scale>(sent).spec().replicas());
  return workload.SerializeAsString();
}

template <typename T>
Subresource ScaleOf() {
  return {.name = "scale",
          .merge = MergeScale<T>,
          .type = &TypeOf<Scale>(),
          .api_version = "autoscaling/v1",
          .view = ViewScale<T>};
}

template <typename Spec>
void ValidateReplicas(const Spec& spec, const Context& context, const Path& at) {
  at["replicas"].AtLeast(spec.replicas(), 0);
  at["minReadySeconds"].AtLeast(spec.min_ready_seconds(), 0);
  const corev1::PodTemplateSpec& pod = spec.template_();
  const Selector selector(spec.selector());
  if (selector.empty() || !selector.Matches(pod.metadata().labels()))
    at["template.metadata.labels"].Invalid("`selector` does not match template `labels`");
  ValidatePodTemplate(pod, context.options(), at["template"]);
  at["template.spec.restartPolicy"].OneOf(pod.spec().restart_policy(), {"Always"});
  if (pod.spec().has_active_deadline_seconds())
    at["template.spec.activeDeadlineSeconds"].Forbidden("is not supported for replicated pods");
}

template <typename Status>
void ValidateCounts(const Status& status, const Path& at) {
  at["replicas"].AtLeast(status.replicas(), 0);
  at["observedGeneration"].AtLeast(status.observed_generation(), 0);
  at["fullyLabeledReplicas"].Between(status.fully_labeled_replicas(), 0, status.replicas());
  at["readyReplicas"].Between(status.ready_replicas(), 0, status.replicas());
  at["availableReplicas"].Between(status.available_replicas(), 0, status.ready_replicas());
}

class ForReplicationControllers final : public KindRules<ReplicationController> {
 public:
  ForReplicationControllers()
      : KindRules({.has_generation = true,
                   .orphans_by_default = true,
                   .subresources = {ScaleOf<ReplicationController>()}}) {}

 private:
  void Default(ReplicationController& object) const override {
    auto& spec = *object.mutable_spec();
    if (!spec.has_replicas()) spec.set_replicas(1);
    if (!spec.has_template_()) return;
    DefaultPodSpec(*spec.mutable_template_()->mutable_spec());
    const Labels& labels = spec.template_().metadata().labels();
    if (spec.selector().empty()) *spec.mutable_selector() = labels;
    if (object.metadata().labels().empty()) *object.mutable_metadata()->mutable_labels() = labels;
  }

  void Validate(const ReplicationController& object, const ReplicationController* /*old*/,
                const Context& context, const Path& at) const override {
    if (context.subresource() == "status") return ValidateCounts(object.status(), at["status"]);
    if (object.spec().selector().empty()) at["spec.selector"].Required();
    if (!object.spec().has_template_()) return at["spec.template"].Required();
    ValidateReplicas(object.spec(), context, at["spec"]);
  }
};

class ForReplicaSets final : public KindRules<ReplicaSet> {
 public:
  ForReplicaSets() : KindRules({.has_generation = true, .subresources = {ScaleOf<ReplicaSet>()}}) {}

 private:
  void Default(ReplicaSet& object) const override {
    auto& spec = *object.mutable_spec();
    if (!spec.has_replicas()) spec.set_replicas(1);
    DefaultPodSpec(*spec.mutable_template_()->mutable_spec());
  }

  void Validate(const ReplicaSet& object, const ReplicaSet* old, const Context& context,
                const Path& at) const override {
    if (context.subresource() == "status") return ValidateCounts(object.status(), at["status"]);
    const metav1::LabelSelector& selector = object.spec().selector();
    if (!object.spec().has_selector()) {
      at["spec.selector"].Required();
    } else if (selector.ByteSizeLong() == 0) {
      at["spec.selector"].Invalid("empty selector is invalid");
    }
    ValidateSelector(selector, at["spec.selector"]);
    if (old != nullptr) at["spec.selector"].Immutable(Equivalent(selector, old->spec().selector()));
    ValidateReplicas(object.spec(), context, at["spec"]);
  }
};

}  // namespace

const Rules& ReplicationControllerRules() { return Shared<ForReplicationControllers>(); }
const Rules& ReplicaSetRules() { return Shared<ForReplicaSets>(); }

}  // namespace muster
