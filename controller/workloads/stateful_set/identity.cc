#include "controller/workloads/stateful_set/identity.h"

#include "controller/runtime/owning.h"
#include "controller/workloads/replica.h"
#include "controller/workloads/template_history.h"
#include "store/state/index.h"
#include "store/state/metadata_fields.h"
#include "store/value/entries.h"

namespace muster {

using corev1::PersistentVolumeClaim;

std::optional<int64_t> OrdinalOf(std::string_view set, std::string_view pod) {
  if (!ConsumePrefix(pod, set) || !ConsumePrefix(pod, "-")) return std::nullopt;
  const std::optional<uint32_t> ordinal = ParseInteger<uint32_t>(pod);
  return ordinal && std::to_string(*ordinal) == pod ? ordinal : std::nullopt;
}

corev1::Pod Identities::NewPod(int64_t ordinal, const corev1::PodTemplateSpec& from,
                               std::string_view revision) const {
  corev1::Pod pod = PodFrom(object_, from);
  pod.mutable_metadata()->set_name(PodName(ordinal));
  Labels* labels = pod.mutable_metadata()->mutable_labels();
  Slot(labels, kRevisionLabel) = revision;
  Slot(labels, "statefulset.kubernetes.io/pod-name") = PodName(ordinal);
  Slot(labels, "apps.kubernetes.io/pod-index") = std::to_string(ordinal);
  corev1::PodSpec& spec = *pod.mutable_spec();
  spec.set_hostname(PodName(ordinal));
  spec.set_subdomain(set_.spec().service_name());

  spec.clear_volumes();
  for (const PersistentVolumeClaim& claim : set_.spec().volume_claim_templates()) {
    corev1::Volume& volume = *spec.add_volumes();
    volume.set_name(claim.metadata().name());
    volume.mutable_source()->mutable_persistent_volume_claim()->set_claim_name(
        ClaimName(claim, ordinal));
  }
  for (const corev1::Volume& volume : from.spec().volumes()) {
    if (FindBy(spec.volumes(), &corev1::Volume::name, volume.name()) == nullptr)
      *spec.add_volumes() = volume;
  }
  return pod;
}

bool Identities::PlanClaims(int64_t ordinal, Plan& plan) const {
  bool are_usable = true;
  for (const PersistentVolumeClaim& from : set_.spec().volume_claim_templates()) {
    if (const ObjectPtr& stored = FindClaim(from, ordinal)) {
      const ControllerView owner(*stored);
      const bool goes_with_last_pod = owner.kind == "Pod" && owner.name == PodName(ordinal);
      are_usable &= !stored->metadata().is_terminating() && !goes_with_last_pod;
      continue;
    }
    PersistentVolumeClaim claim = from;
    metav1::ObjectMeta& metadata = *claim.mutable_metadata();
    metadata.set_name(ClaimName(from, ordinal));
    metadata.set_namespace_(set_.metadata().namespace_());
    for (const auto& label : set_.spec().selector().match_labels())
      Slot(metadata.mutable_labels(), label.key()) = label.value();
    plan.writes.push_back(CreateRequest(claim));
  }
  return are_usable;
}

void Identities::PlanClaimOwners(int64_t ordinal, const Object& pod, bool is_surplus,
                                 Plan& plan) const {
  const auto& policy = set_.spec().persistent_volume_claim_retention_policy();
  const Object* wanted = is_surplus && policy.when_scaled() == "Delete" ? &pod
                         : policy.when_deleted() == "Delete"            ? &object_
                                                                        : nullptr;
  for (const PersistentVolumeClaim& from : set_.spec().volume_claim_templates()) {
    const ObjectPtr& claim = FindClaim(from, ordinal);
    if (claim == nullptr || claim->metadata().is_terminating()) continue;
    const std::string_view owner = ControllerView(*claim).uid;
    if (owner.empty()) {
      if (wanted != nullptr) plan.writes.push_back(AddOwner(*claim, ControlledBy(*wanted)));
    } else if (IsOneOf(owner, {pod.metadata().uid(), object_.metadata().uid()}) &&
               (wanted == nullptr || owner != wanted->metadata().uid())) {
      plan.writes.push_back(RemoveOwners(*claim, {std::string(owner)}));
    }
  }
}

std::string Identities::PodName(int64_t ordinal) const {
  return Concat(object_.name(), "-", std::to_string(ordinal));
}

std::string Identities::ClaimName(const PersistentVolumeClaim& from, int64_t ordinal) const {
  return Concat(from.metadata().name(), "-", PodName(ordinal));
}

const ObjectPtr& Identities::FindClaim(const PersistentVolumeClaim& from, int64_t ordinal) const {
  return state_.Find(
      KeyOf<PersistentVolumeClaim>(set_.metadata().namespace_(), ClaimName(from, ordinal))
          .ToString());
}

}  // namespace muster
