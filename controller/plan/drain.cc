#include "controller/plan/drain.h"

#include "controller/runtime/owning.h"
#include "controller/scheduler/model/pod_fields.h"
#include "store/codec/protobuf.h"
#include "store/codec/repeated_field.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/schema/proto/policy_v1.pb.h"
#include "store/state/metadata_fields.h"
#include "store/value/timestamp.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr int32_t kLeastPriorityKept = -10;

// Returns its name, or nothing.
std::string_view LocalVolumeOf(const Object& pod) {
  using corev1::VolumeSource;
  const std::string_view spec = BytesAt(pod.bytes, {corev1::Pod::kSpecFieldNumber});
  for (const WireField& volume :
       WireFields(AllOfField(spec, corev1::PodSpec::kVolumesFieldNumber))) {
    const WireField source =
        *WireFields(BytesAt(volume.bytes, {corev1::Volume::kSourceFieldNumber}));
    const bool is_local =
        source.number == VolumeSource::kHostPathFieldNumber ||
        (source.number == VolumeSource::kEmptyDirFieldNumber &&
         BytesAt(source.bytes, {corev1::EmptyDirVolumeSource::kMediumFieldNumber}) != "Memory");
    if (!is_local) continue;
    const std::string_view name = BytesAt(volume.bytes, {corev1::Volume::kNameFieldNumber});
    const std::vector<std::string_view> spared = Split(
        AnnotationOf(pod, "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"), ',');
    if (!std::ranges::any_of(spared, [&](std::string_view each) { return Trim(each) == name; }))
      return name;
  }
  return "";
}

bool IsLongTerminating(const Object& pod, WallTime now) {
  if (!pod.metadata().is_terminating()) return false;
  const auto metadata = Parse<metav1::ObjectMeta>(pod.metadata().bytes());
  return TimeOf(metadata.deletion_timestamp()) + 30s < now;
}

// What follows the pod's name, or nothing.
std::string ObjectionTo(const ClassifiedPod& pod, std::string_view controller_kind,
                        BudgetLedger& budgets, WallTime now) {
  const Object& object = *pod.object;
  const std::string_view is_safe =
      AnnotationOf(object, "cluster-autoscaler.kubernetes.io/safe-to-evict");
  if (is_safe == "true" || IsLongTerminating(object, now)) return "";
  if (is_safe == "on-completion") return "must be left to finish";
  if (!IsOneOf(controller_kind, {"ReplicaSet", "ReplicationController", "StatefulSet", "Job"}))
    return "has no controller that would replace it";
  const WallTime created = CreationOf(object);
  if (pod.pod_class->identity->namespace_name() == "kube-system" &&
      !budgets.Covers(*pod.pod_class) && now < created + 1h)
    return "is a system pod with no disruption budget, and under an hour old";
  if (is_safe == "false") return "is marked as not safe to evict";
  const std::string_view volume = LocalVolumeOf(object);
  return volume.empty() ? "" : Concat("keeps the volume ", volume, " on local storage");
}

}  // namespace

bool IsMirror(const Object& pod) {
  return !AnnotationOf(pod, "kubernetes.io/config.mirror").empty();
}

BudgetLedger::BudgetLedger(const State& state) {
  for (const ObjectPtr& object : state.List(Concat(kBudgets, "/"))) {
    const auto budget = Parse<policyv1::PodDisruptionBudget>(object->bytes);
    if (!budget.spec().has_selector()) continue;
    by_namespace_[budget.metadata().namespace_()].push_back(
        {std::string(Cut(object->key, '/').second), Selector(budget.spec().selector()),
         budget.status().disruptions_allowed(), budget.status().ByteSizeLong() > 0});
  }
}

void BudgetLedger::Charge(const std::vector<ClassifiedPod>& pods, int sign) {
  for (const ClassifiedPod& pod : pods) {
    for (Account* account : BudgetsOf(*pod.pod_class)) account->used += sign;
  }
}

std::vector<std::string> BudgetLedger::Overdrawn(const std::vector<ClassifiedPod>& pods) {
  std::set<std::string> sentences;
  for (const ClassifiedPod& pod : pods) {
    for (const Account* account : BudgetsOf(*pod.pod_class)) {
      if (account->used <= account->allowed) continue;
      sentences.insert(
          account->has_status
              ? fmt::format("the disruption budget {} allows {}, and this would make {}",
                            account->name, account->allowed, account->used)
              : Concat("the disruption budget ", account->name, " has no status yet"));
    }
  }
  return {sentences.begin(), sentences.end()};
}

const std::vector<BudgetLedger::Account*>& BudgetLedger::BudgetsOf(const PodClass& pod) {
  const auto [at, is_new] = by_identity_.try_emplace(pod.identity);
  const auto accounts = by_namespace_.find(pod.identity->namespace_name());
  if (!is_new || accounts == by_namespace_.end()) return at->second;
  const MetadataView metadata = pod.identity->metadata();
  for (Account& account : accounts->second) {
    if (account.pods.MatchesWith([&](std::string_view key) { return metadata.Label(key); }))
      at->second.push_back(&account);
  }
  return at->second;
}

Drain DrainOf(Site& site, const NodeState& node, BudgetLedger& budgets, WallTime now) {
  std::vector<ClassifiedPod> residents = node.residents();
  std::ranges::sort(residents, {},
                    [](const ClassifiedPod& pod) { return std::string_view(pod.object->key); });
  Drain drain;
  for (const ClassifiedPod& pod : residents) {
    const std::optional<metav1::OwnerReference> controller = ControllerOf(*pod.object);
    const std::string kind = controller ? controller->kind() : "";
    if (kind == "DaemonSet" || IsMirror(*pod.object)) continue;
    const bool is_expendable = pod.pod_class->priority < kLeastPriorityKept;
    if (const std::string objection = is_expendable ? "" : ObjectionTo(pod, kind, budgets, now);
        !objection.empty())
      drain.objections.push_back(Concat("the pod ", NameOf(pod), " ", objection));
    if (pod.pod_class->identity->is_terminating()) continue;
    site.NoteLimitsFor(pod);
    (is_expendable ? drain.expendable : drain.displaced).push_back(pod);
  }
  return drain;
}

std::string ExemptionOf(const Object& node) {
  if (AnnotationOf(node, "cluster-autoscaler.kubernetes.io/scale-down-disabled") == "true")
    return "scale-down is disabled by its annotation";
  return node.metadata().Label("node-role.kubernetes.io/control-plane")
             ? "it runs the control plane"
             : "";
}

}  // namespace muster
