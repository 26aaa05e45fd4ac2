// The kinds that replace their pods step by step, and the revisions that they keep.
#include "store/base/text.h"
#include "store/codec/json_text.h"
#include "store/rules/kinds.h"
#include "store/rules/kinds/volume.h"
#include "store/rules/kinds/workload.h"
#include "store/rules/kinds/workload_rules.h"
#include "store/rules/pod/validate_parts.h"
#include "store/schema/proto/apps_v1.pb.h"

namespace muster {
namespace {

using appsv1::ControllerRevision;
using appsv1::DaemonSet;
using appsv1::Deployment;
using appsv1::StatefulSet;

constexpr std::string_view kRolling = "RollingUpdate";
constexpr std::string_view kTemplateGeneration = "deprecated.daemonset.template.generation";

template <typename Spec>
void DefaultRollout(Spec& spec) {
  if (!spec.has_revision_history_limit()) spec.set_revision_history_limit(10);
  DefaultPodSpec(*spec.mutable_template_()->mutable_spec());
}

void SetPercent(util::IntOrString* share, std::string_view percent) {
  share->set_type(1);
  share->set_str_val(std::string(percent));
}

// A number of pods or a percentage of them. Returns that number, or 0 if there is none.
int64_t ValidateShare(const util::IntOrString& share, bool may_exceed_all, const Path& at) {
  if (share.type() == 0) {
    at.AtLeast(share.int_val(), 0);
    return share.int_val();
  }
  const std::string_view text = share.str_val();
  const auto percent = ParseInteger<uint32_t>(text.substr(0, text.size() - 1));
  if (!percent || !text.ends_with('%')) {
    at.Invalid(text, "must be a number, or digits followed by '%'");
    return 0;
  }
  if (*percent > 100 && !may_exceed_all) at.Invalid(text, "must not be greater than 100%");
  return *percent;
}

template <typename Status>
void ValidateCollisions(const Status& status, const Status& old, const Path& at) {
  at["collisionCount"].AtLeast(status.collision_count(), old.collision_count());
}

class ForDeployments final : public WorkloadRules<Deployment> {
 public:
  ForDeployments()
      : WorkloadRules({.has_generation = true, .subresources = {ScaleOf<Deployment>()}}) {}

 private:
  void Default(Deployment& object) const override {
    auto& spec = *object.mutable_spec();
    DefaultRollout(spec);
    if (!spec.has_replicas()) spec.set_replicas(1);
    if (!spec.has_progress_deadline_seconds()) spec.set_progress_deadline_seconds(600);
    Fill(spec.mutable_strategy()->mutable_type(), kRolling);
    if (spec.strategy().type() != kRolling) return;
    auto& rolling = *spec.mutable_strategy()->mutable_rolling_update();
    if (!rolling.has_max_unavailable()) SetPercent(rolling.mutable_max_unavailable(), "25%");
    if (!rolling.has_max_surge()) SetPercent(rolling.mutable_max_surge(), "25%");
  }

  absl::Status Admit(Deployment& object, const Deployment* old, Context& context) const override {
    if (old == nullptr) return absl::OkStatus();
    metav1::ObjectMeta& metadata = *object.mutable_metadata();
    if (context.subresource() == "status") {
      *metadata.mutable_labels() = old->metadata().labels();
    } else if (!std::ranges::equal(metadata.annotations(), old->metadata().annotations(),
                                   Equivalent<util::StringEntry>) &&
               Equivalent(object.spec(), old->spec())) {
      // Annotations are copied to the ReplicaSets, so they count as part of the spec.
      metadata.set_generation(metadata.generation() + 1);
    }
    return absl::OkStatus();
  }

  void Validate(const Deployment& object, const Deployment* old, const Context& context,
                const Path& root) const override {
    if (context.subresource() == "status")
      return ValidateStatus(object.status(), old->status(), root["status"]);
    const auto& spec = object.spec();
    const Path at = root["spec"];
    ValidateWorkload(object, old, at);
    ValidateLastingTemplate(spec.template_(), context, at["template"]);
    ValidateStrategy(spec.strategy(), at["strategy"]);
    at["revisionHistoryLimit"].AtLeast(spec.revision_history_limit(), 0);
    if (spec.progress_deadline_seconds() <= std::max(spec.min_ready_seconds(), -1))
      at["progressDeadlineSeconds"].Invalid(spec.progress_deadline_seconds(),
                                            "must be greater than minReadySeconds");
  }

  static void ValidateStrategy(const appsv1::DeploymentStrategy& strategy, const Path& at) {
    if (!at.OneOf(strategy.type(), {"Recreate", kRolling}) || !strategy.has_rolling_update())
      return;
    if (strategy.type() != kRolling)
      return at["rollingUpdate"].Forbidden(
          "may not be specified when strategy `type` is 'Recreate'");
    const auto& rolling = strategy.rolling_update();
    const Path unavailable_at = at["rollingUpdate.maxUnavailable"];
    const int64_t unavailable = ValidateShare(rolling.max_unavailable(), false, unavailable_at);
    const int64_t surge = ValidateShare(rolling.max_surge(), true, at["rollingUpdate.maxSurge"]);
    if (unavailable == 0 && surge == 0) unavailable_at.Invalid("may not be 0 when `maxSurge` is 0");
  }

  static void ValidateStatus(const appsv1::DeploymentStatus& status,
                             const appsv1::DeploymentStatus& old, const Path& at) {
    ValidateReplicaCounts(status, at);
    ValidateCollisions(status, old, at);
    at["updatedReplicas"].Between(status.updated_replicas(), 0, status.replicas());
    at["unavailableReplicas"].AtLeast(status.unavailable_replicas(), 0);
  }
};

class ForDaemonSets final : public WorkloadRules<DaemonSet> {
 public:
  ForDaemonSets() : WorkloadRules({.has_generation = true}) {}

 private:
  void Default(DaemonSet& object) const override {
    Fill(&Slot(object.mutable_metadata()->mutable_annotations(), kTemplateGeneration), "0");
    DefaultRollout(*object.mutable_spec());
    auto& strategy = *object.mutable_spec()->mutable_update_strategy();
    Fill(strategy.mutable_type(), kRolling);
    if (strategy.type() != kRolling) return;
    auto& rolling = *strategy.mutable_rolling_update();
    if (!rolling.has_max_unavailable()) rolling.mutable_max_unavailable()->set_int_val(1);
    rolling.mutable_max_surge();
  }

  // The controller labels its pods with this count of the template's changes.
  absl::Status Admit(DaemonSet& object, const DaemonSet* old, Context& /*context*/) const override {
    const Labels& annotations = (old != nullptr ? *old : object).metadata().annotations();
    int64_t count =
        std::max(ParseInteger<int32_t>(LabelOf(annotations, kTemplateGeneration)).value_or(0), 1);
    if (old != nullptr && !Equivalent(object.spec().template_(), old->spec().template_())) ++count;
    Slot(object.mutable_metadata()->mutable_annotations(), kTemplateGeneration) =
        std::to_string(count);
    return absl::OkStatus();
  }

  void Validate(const DaemonSet& object, const DaemonSet* old, const Context& context,
                const Path& root) const override {
    if (context.subresource() == "status")
      return ValidateStatus(object.status(), old->status(), root["status"]);
    const auto& spec = object.spec();
    const Path at = root["spec"];
    ValidateWorkload(object, old, at);
    ValidateLastingTemplate(spec.template_(), context, at["template"]);
    ValidateStrategy(spec.update_strategy(), at["updateStrategy"]);
    at["revisionHistoryLimit"].AtLeast(spec.revision_history_limit(), 0);
  }

  static void ValidateStrategy(const appsv1::DaemonSetUpdateStrategy& strategy, const Path& at) {
    if (!at.OneOf(strategy.type(), {kRolling, "OnDelete"}) || strategy.type() != kRolling) return;
    const auto& rolling = strategy.rolling_update();
    const Path unavailable_at = at["rollingUpdate.maxUnavailable"];
    const Path surge_at = at["rollingUpdate.maxSurge"];
    const bool stops_first = ValidateShare(rolling.max_unavailable(), false, unavailable_at) != 0;
    const bool starts_first = ValidateShare(rolling.max_surge(), false, surge_at) != 0;
    if (stops_first && starts_first)
      surge_at.Invalid("may not be set when maxUnavailable is non-zero");
    if (!stops_first && !starts_first) unavailable_at.Required("cannot be 0 when maxSurge is 0");
  }

  static void ValidateStatus(const appsv1::DaemonSetStatus& status,
                             const appsv1::DaemonSetStatus& old, const Path& at) {
    ValidateCollisions(status, old, at);
    at["currentNumberScheduled"].AtLeast(status.current_number_scheduled(), 0);
    at["numberMisscheduled"].AtLeast(status.number_misscheduled(), 0);
    at["desiredNumberScheduled"].AtLeast(status.desired_number_scheduled(), 0);
    at["numberReady"].AtLeast(status.number_ready(), 0);
    at["observedGeneration"].AtLeast(status.observed_generation(), 0);
    at["updatedNumberScheduled"].AtLeast(status.updated_number_scheduled(), 0);
    at["numberAvailable"].AtLeast(status.number_available(), 0);
    at["numberUnavailable"].AtLeast(status.number_unavailable(), 0);
  }
};

class ForStatefulSets final : public WorkloadRules<StatefulSet> {
 public:
  ForStatefulSets()
      : WorkloadRules({.check_name = CheckDnsLabel,
                       .has_generation = true,
                       .subresources = {ScaleOf<StatefulSet>()}}) {}

 private:
  void Default(StatefulSet& object) const override {
    auto& spec = *object.mutable_spec();
    DefaultRollout(spec);
    if (!spec.has_replicas()) spec.set_replicas(1);
    Fill(spec.mutable_pod_management_policy(), "OrderedReady");
    auto& retention = *spec.mutable_persistent_volume_claim_retention_policy();
    Fill(retention.mutable_when_deleted(), "Retain");
    Fill(retention.mutable_when_scaled(), "Retain");
    std::ranges::for_each(*spec.mutable_volume_claim_templates(), DefaultClaim);
    auto& strategy = *spec.mutable_update_strategy();
    if (strategy.type().empty()) strategy.mutable_rolling_update();
    Fill(strategy.mutable_type(), kRolling);
    if (strategy.type() != kRolling || !strategy.has_rolling_update()) return;
    strategy.mutable_rolling_update()->set_partition(strategy.rolling_update().partition());
    strategy.mutable_rolling_update()->clear_max_unavailable();  // Alpha, and so dropped.
  }

  void Validate(const StatefulSet& object, const StatefulSet* old, const Context& context,
                const Path& root) const override {
    if (context.subresource() == "status")
      return ValidateStatus(object.status(), old->status(), root["status"]);
    const auto& spec = object.spec();
    const Path at = root["spec"];
    ValidateWorkload<StatefulSet>(object, nullptr, at);
    ValidateLastingTemplate(TemplateWithClaims(spec), context, at["template"]);
    ValidateStrategy(spec.update_strategy(), at["updateStrategy"]);
    at["serviceName"].EmptyOrMatches(CheckDnsLabel, spec.service_name());
    at["ordinals.start"].AtLeast(spec.ordinals().start(), 0);
    if (!IsOneOf(spec.pod_management_policy(), {"OrderedReady", "Parallel"}))
      at["podManagementPolicy"].Invalid(spec.pod_management_policy(),
                                        "must be 'OrderedReady' or 'Parallel'");
    const auto& retention = spec.persistent_volume_claim_retention_policy();
    const Path retention_at = at["persistentVolumeClaimRetentionPolicy"];
    retention_at["whenDeleted"].OneOf(retention.when_deleted(), {"Retain", "Delete"});
    retention_at["whenScaled"].OneOf(retention.when_scaled(), {"Retain", "Delete"});
    if (old == nullptr) {
      at["volumeClaimTemplates"].Each(spec.volume_claim_templates(),
                                      [](const auto& claim, const Path& here) {
                                        ValidateClaimSpec(claim.spec(), here["spec"]);
                                      });
    } else if (!Equivalent(FixedPart(spec), FixedPart(old->spec()))) {
      at.Forbidden(
          "updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template', "
          "'updateStrategy', 'revisionHistoryLimit', 'persistentVolumeClaimRetentionPolicy' and "
          "'minReadySeconds' are forbidden");
    }
  }

  // As the controller will make its pods: each claim is a volume, and replaces one of its name.
  static corev1::PodTemplateSpec TemplateWithClaims(const appsv1::StatefulSetSpec& spec) {
    corev1::PodTemplateSpec pod = spec.template_();
    pod.mutable_spec()->clear_hostname();
    pod.mutable_spec()->clear_subdomain();
    pod.mutable_spec()->clear_volumes();
    ViewSet claims;
    for (const corev1::PersistentVolumeClaim& claim : spec.volume_claim_templates()) {
      if (!claims.insert(claim.metadata().name()).second) continue;
      corev1::Volume& volume = *pod.mutable_spec()->add_volumes();
      volume.set_name(claim.metadata().name());
      volume.mutable_source()->mutable_persistent_volume_claim()->set_claim_name(volume.name());
    }
    for (const corev1::Volume& volume : spec.template_().spec().volumes()) {
      if (!claims.contains(volume.name())) *pod.mutable_spec()->add_volumes() = volume;
    }
    return pod;
  }

  static appsv1::StatefulSetSpec FixedPart(appsv1::StatefulSetSpec spec) {
    spec.clear_replicas();
    spec.clear_ordinals();
    spec.clear_template_();
    spec.clear_update_strategy();
    spec.clear_revision_history_limit();
    spec.clear_persistent_volume_claim_retention_policy();
    spec.clear_min_ready_seconds();
    return spec;
  }

  static void ValidateStrategy(const appsv1::StatefulSetUpdateStrategy& strategy, const Path& at) {
    if (strategy.type() == kRolling) {
      at["rollingUpdate.partition"].AtLeast(strategy.rolling_update().partition(), 0);
    } else if (strategy.type() != "OnDelete") {
      at.Invalid(strategy.type(), "must be 'RollingUpdate' or 'OnDelete'");
    } else if (strategy.has_rolling_update()) {
      at["rollingUpdate"].Invalid("only allowed for updateStrategy 'RollingUpdate'");
    }
  }

  static void ValidateStatus(const appsv1::StatefulSetStatus& status,
                             const appsv1::StatefulSetStatus& old, const Path& at) {
    ValidateReplicaCounts(status, at);
    ValidateCollisions(status, old, at);
    at["currentReplicas"].Between(status.current_replicas(), 0, status.replicas());
    at["updatedReplicas"].Between(status.updated_replicas(), 0, status.replicas());
  }
};

class ForControllerRevisions final : public KindRules<ControllerRevision> {
  void Validate(const ControllerRevision& object, const ControllerRevision* old,
                const Context& /*context*/, const Path& at) const override {
    at["revision"].AtLeast(object.revision(), 0);
    const Json data = DataOf(object);
    if (old != nullptr) {
      at["data"].Immutable(data == DataOf(*old));
    } else if (!data.is_object()) {
      at["data"].Required("must be a JSON object");
    }
  }

  // A patch may spell the same data in another way.
  static Json DataOf(const ControllerRevision& object) {
    return ParseJson(object.data().raw()).value_or(Json());
  }
};

}  // namespace

const Rules& DeploymentRules() { return Shared<ForDeployments>(); }
const Rules& DaemonSetRules() { return Shared<ForDaemonSets>(); }
const Rules& StatefulSetRules() { return Shared<ForStatefulSets>(); }
const Rules& ControllerRevisionRules() { return Shared<ForControllerRevisions>(); }

}  // namespace muster
