// ReplicationControllers and ReplicaSets.
#include "store/rules/kinds.h"
#include "store/rules/kinds/workload.h"
#include "store/rules/kinds/workload_rules.h"
#include "store/schema/proto/apps_v1.pb.h"

namespace muster {
namespace {

using appsv1::ReplicaSet;
using corev1::ReplicationController;

template <typename Status>
void ValidateCounts(const Status& status, const Path& at) {
  ValidateReplicaCounts(status, at);
  at["fullyLabeledReplicas"].Between(status.fully_labeled_replicas(), 0, status.replicas());
}

class ForReplicationControllers final : public WorkloadRules<ReplicationController> {
 public:
  ForReplicationControllers()
      : WorkloadRules({.has_generation = true,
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
    const auto& spec = object.spec();
    at["spec.replicas"].AtLeast(spec.replicas(), 0);
    at["spec.minReadySeconds"].AtLeast(spec.min_ready_seconds(), 0);
    if (spec.selector().empty()) at["spec.selector"].Required();
    if (!spec.has_template_()) return at["spec.template"].Required();
    if (!Selector(spec.selector()).Matches(spec.template_().metadata().labels()))
      at["spec.template.metadata.labels"].Invalid("`selector` does not match template `labels`");
    ValidateLastingTemplate(spec.template_(), context, at["spec.template"]);
  }
};

class ForReplicaSets final : public WorkloadRules<ReplicaSet> {
 public:
  ForReplicaSets()
      : WorkloadRules({.has_generation = true, .subresources = {ScaleOf<ReplicaSet>()}}) {}

 private:
  void Default(ReplicaSet& object) const override {
    auto& spec = *object.mutable_spec();
    if (!spec.has_replicas()) spec.set_replicas(1);
    DefaultPodSpec(*spec.mutable_template_()->mutable_spec());
  }

  void Validate(const ReplicaSet& object, const ReplicaSet* old, const Context& context,
                const Path& at) const override {
    if (context.subresource() == "status") return ValidateCounts(object.status(), at["status"]);
    ValidateWorkload(object, old, at["spec"]);
    ValidateLastingTemplate(object.spec().template_(), context, at["spec.template"]);
  }
};

}  // namespace

void ValidateLastingTemplate(const corev1::PodTemplateSpec& pod, const Context& context,
                             const Path& at) {
  ValidatePodTemplate(pod, context.options(), at);
  at["spec.restartPolicy"].OneOf(pod.spec().restart_policy(), {"Always"});
  if (pod.spec().has_active_deadline_seconds())
    at["spec.activeDeadlineSeconds"].Forbidden("is not supported for replicated pods");
}

const Rules& ReplicationControllerRules() { return Shared<ForReplicationControllers>(); }
const Rules& ReplicaSetRules() { return Shared<ForReplicaSets>(); }

}  // namespace muster
