#include "store/base/text.h"
#include "store/codec/protobuf.h"
#include "store/rules/admission/limits.h"
#include "store/rules/admission/resource_options.h"
#include "store/rules/admission/resources.h"
#include "store/rules/admission/runtime_class.h"
#include "store/rules/catalog.h"
#include "store/rules/metadata.h"
#include "store/rules/pod/label_keys.h"
#include "store/rules/pod/pod.h"
#include "store/rules/resource_list.h"
#include "store/schema/proto/scheduling_v1.pb.h"
#include "store/state/index.h"
#include "store/value/timestamp.h"

namespace muster {
namespace {

constexpr std::string_view kTokenMountPath = "/var/run/secrets/kubernetes.io/serviceaccount";
constexpr std::string_view kTokenVolumePrefix = "kube-api-access-";

absl::Status Refuse(const corev1::Pod& pod, std::string_view why) {
  return Forbidden(ResourceOf<corev1::Pod>().About(NameOrPrefix(pod.metadata())), why);
}

// A kubelet's copy of a static pod.
bool IsMirror(const corev1::Pod& pod) {
  return Lookup(pod.metadata().annotations(), "kubernetes.io/config.mirror") != nullptr;
}

void SetResources(corev1::Pod& pod, Context& context) {
  const ObjectPtr& stored = context.Get(ResourceOptionsKey());
  // A mirror's amounts are already in use, and those of a whole pod bound its containers'.
  if (stored == nullptr || IsMirror(pod) || pod.spec().resources().ByteSizeLong() > 0)
    return DefaultFromLimitRanges(pod, context);
  const auto settings = Parse<internal::ResourceAdmission>(stored->bytes);
  SetInitialResources(pod, settings, context);
  DefaultFromLimitRanges(pod, context);
  OverrideResources(pod, settings, context);
}

const corev1::VolumeSource& TokenVolume() {
  static const auto kSource =
      Parse<corev1::VolumeSource>(FromJson(TypeOf<corev1::VolumeSource>(), R"({
      "projected": {"defaultMode": 420, "sources": [
        {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}},
        {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
        {"downwardAPI": {"items": [{"path": "namespace",
          "fieldRef": {"apiVersion": "v1", "fieldPath": "metadata.namespace"}}]}}]}})")
                                      .value()
                                      .bytes);
  return kSource;
}

void MountToken(corev1::PodSpec& spec, Random& random) {
  // Each container gets a copy of the name, which validation has yet to see.
  const auto own = std::ranges::find_if(spec.volumes(), [](const auto& volume) {
    return volume.name().starts_with(kTokenVolumePrefix) && CheckDnsLabel(volume.name()).empty();
  });
  const bool has_volume = own != spec.volumes().end();
  const std::string name =
      has_volume ? own->name() : Concat(kTokenVolumePrefix, random.NameSuffix());
  bool is_needed = false;
  ForEachContainer(&spec, [&](corev1::Container& container) {
    if (FindBy(container.volume_mounts(), &corev1::VolumeMount::mount_path, kTokenMountPath) !=
        nullptr)
      return;
    corev1::VolumeMount& mount = *container.add_volume_mounts();
    mount.set_name(name);
    mount.set_read_only(true);
    mount.set_mount_path(std::string(kTokenMountPath));
    is_needed = true;
  });
  if (!is_needed || has_volume) return;
  corev1::Volume& volume = *spec.add_volumes();
  volume.set_name(name);
  *volume.mutable_source() = TokenVolume();
}

absl::Status AdmitServiceAccount(corev1::Pod& pod, Context& context) {
  if (IsMirror(pod)) return absl::OkStatus();  // It runs without an account.
  corev1::PodSpec& spec = *pod.mutable_spec();
  Fill(spec.mutable_service_account_name(), "default");
  spec.set_service_account(spec.service_account_name());
  const Key key =
      KeyOf<corev1::ServiceAccount>(pod.metadata().namespace_(), spec.service_account_name());
  const ObjectPtr& stored = context.Get(key);
  if (stored == nullptr) {
    return Refuse(pod,
                  fmt::format("error looking up service account {}/{}: serviceaccount {} not found",
                              key.namespace_name, key.name, Quoted(key.name)));
  }
  const auto account =
      Parse<corev1::ServiceAccount>(WithField(stored->bytes, MetadataView::kField, ""));
  if (spec.image_pull_secrets().empty())
    *spec.mutable_image_pull_secrets() = account.image_pull_secrets();
  const bool mounts_token = spec.has_automount_service_account_token()
                                ? spec.automount_service_account_token()
                                : !account.has_automount_service_account_token() ||
                                      account.automount_service_account_token();
  if (mounts_token) MountToken(spec, context.random());
  return absl::OkStatus();
}

absl::StatusOr<schedulingv1::PriorityClass> PriorityClassOf(const corev1::Pod& pod,
                                                            Context& context) {
  const std::string& name = pod.spec().priority_class_name();
  if (name.empty()) {
    const std::vector<ObjectPtr> defaults = context.WithTerm(DefaultPriorityClass());
    return Parse<schedulingv1::PriorityClass>(defaults.empty() ? std::string_view()
                                                               : defaults[0]->bytes);
  }
  const ObjectPtr& named = context.Get({kPriorityClasses, "", name});
  if (named == nullptr)
    return Refuse(pod, Concat("no PriorityClass with name ", name, " was found"));
  return Parse<schedulingv1::PriorityClass>(named->bytes);
}

absl::Status AdmitPriority(corev1::Pod& pod, Context& context) {
  ASSIGN_OR_RETURN(auto priority_class, PriorityClassOf(pod, context));
  Fill(priority_class.mutable_preemption_policy(), "PreemptLowerPriority");
  corev1::PodSpec& spec = *pod.mutable_spec();
  if (spec.has_priority() && spec.priority() != priority_class.value()) {
    return Refuse(pod,
                  fmt::format("spec.priority is {}, but the priority class gives {}; leave it out",
                              spec.priority(), priority_class.value()));
  }
  if (spec.has_preemption_policy() &&
      spec.preemption_policy() != priority_class.preemption_policy()) {
    return Refuse(pod, Concat("spec.preemptionPolicy differs from the priority class's ",
                              priority_class.preemption_policy(), "; leave it out"));
  }
  spec.set_priority_class_name(priority_class.metadata().name());
  spec.set_priority(priority_class.value());
  spec.set_preemption_policy(priority_class.preemption_policy());
  return absl::OkStatus();
}

void TolerateBriefOutage(corev1::PodSpec& spec) {
  for (const std::string_view taint : {kNotReadyTaint, kUnreachableTaint}) {
    const auto covers = [&](const corev1::Toleration& own) {
      return IsOneOf(own.key(), {taint, ""}) && IsOneOf(own.effect(), {"NoExecute", ""});
    };
    if (std::ranges::any_of(spec.tolerations(), covers)) continue;
    corev1::Toleration& toleration = *spec.add_tolerations();
    toleration.set_key(std::string(taint));
    toleration.set_operator_("Exists");
    toleration.set_effect("NoExecute");
    toleration.set_toleration_seconds(300);
  }
}

void SetFirstStatus(corev1::Pod& pod, WallTime now) {
  corev1::PodStatus& status = *pod.mutable_status();
  status.set_phase("Pending");
  status.set_qos_class(std::string(QosClassOf(pod.spec())));
  if (pod.spec().scheduling_gates().empty()) return;
  corev1::PodCondition& condition = *status.add_conditions();
  condition.set_type("PodScheduled");
  condition.set_status("False");
  condition.set_reason("SchedulingGated");
  condition.set_message("Scheduling is blocked due to non-empty scheduling gates");
  SetTime(condition.mutable_last_transition_time(), now);
}

}  // namespace

absl::Status FurnishNewPod(corev1::Pod& pod, Context& context) {
  SetResources(pod, context);
  RETURN_IF_ERROR(AdmitServiceAccount(pod, context));
  RETURN_IF_ERROR(AdmitPriority(pod, context));
  TolerateBriefOutage(*pod.mutable_spec());
  return AdmitRuntimeClass(pod, context);
}

void FinishNewPod(corev1::Pod& pod, WallTime now) {
  MergeLabelKeys(pod);
  SetFirstStatus(pod, now);
}

std::string_view QosClassOf(const corev1::PodSpec& spec) {
  bool asks = false;
  bool is_guaranteed = true;
  const auto consider = [&](const corev1::ResourceRequirements& resources) {
    for (const std::string_view name : {kCpu, kMemory}) {
      const Quantity request = AmountOf(resources.requests(), name);
      const Quantity limit = AmountOf(resources.limits(), name);
      asks |= request.sign() > 0 || limit.sign() > 0;
      is_guaranteed &= limit.sign() > 0 && request == limit;
    }
  };
  if (spec.resources().ByteSizeLong() > 0) {
    consider(spec.resources());
  } else {
    ForEachContainer(spec,
                     [&](const corev1::Container& container) { consider(container.resources()); });
  }
  return !asks ? "BestEffort" : is_guaranteed ? "Guaranteed" : "Burstable";
}

}  // namespace muster
