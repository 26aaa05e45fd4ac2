#include "controller/scheduler/storage/refusal.h"

#include <fmt/format.h>

namespace muster {
namespace {

std::string NotFoundText(std::string_view resource, std::string_view name) {
  return fmt::format("{} \"{}\" not found", resource, name);
}

std::string MissingClaim(const VolumeInventory& inventory, const PodVolumes& /*pod*/,
                         const PodVolumes::Claim& use) {
  if (use.is_ephemeral || inventory.FindClaim(use.key) != nullptr) return {};
  return NotFoundText("persistentvolumeclaim", Key::Parse(use.key).name);
}

std::string UnusableClaim(const VolumeInventory& inventory, const PodVolumes& pod,
                          const PodVolumes::Claim& use) {
  const ClaimFacts* claim = inventory.FindClaim(use.key);
  const Key key = Key::Parse(use.key);
  if (claim == nullptr) {
    if (!use.is_ephemeral) return MissingClaim(inventory, pod, use);
    return fmt::format(
        R"(waiting for ephemeral volume controller to create the persistentvolumeclaim "{}")",
        key.name);
  }
  if (claim->phase == StoragePhase::kLost) {
    return fmt::format(R"(persistentvolumeclaim "{}" bound to non-existent persistentvolume "{}")",
                       key.name, claim->volume_name);
  }
  if (claim->is_terminating)
    return fmt::format(R"(persistentvolumeclaim "{}" is being deleted)", key.name);
  if (use.is_ephemeral && claim->controller_uid != pod.pod_uid) {
    return fmt::format("PVC {0}/{1} was not created for pod {0}/{2} (pod is not owner)",
                       key.namespace_name, key.name, pod.pod_name);
  }
  return {};
}

// Only for a claim that exists.
std::string UnboundClaim(const VolumeInventory& inventory, const PodVolumes& /*pod*/,
                         const PodVolumes::Claim& use) {
  const ClaimFacts& claim = *inventory.FindClaim(use.key);
  if (claim.is_fully_bound() || (claim.volume_name.empty() && inventory.WaitsForConsumer(claim)))
    return {};
  return "pod has unbound immediate PersistentVolumeClaims";
}

std::string UnknownZone(const VolumeInventory& inventory, const PodVolumes& pod,
                        const PodVolumes::Claim& use) {
  const ClaimFacts* claim = inventory.FindClaim(use.key);
  if (use.is_ephemeral || claim == nullptr) return MissingClaim(inventory, pod, use);
  if (!claim->volume_name.empty()) {
    if (inventory.FindVolume(claim->volume_name) != nullptr) return {};
    return NotFoundText("persistentvolume", claim->volume_name);
  }
  const std::string& class_name = claim->terms.class_name;
  if (class_name.empty()) return "PersistentVolumeClaim had no pv name and storageClass name";
  if (inventory.FindClass(class_name) == nullptr)
    return NotFoundText("storageclass.storage.k8s.io", class_name);
  return inventory.WaitsForConsumer(*claim) ? "" : "PersistentVolume had no name";
}

}  // namespace

std::string VolumeRefusal(const VolumeInventory& inventory, const PodVolumes& pod,
                          const Profile& profile) {
  for (const auto& [plugin, fault_of] : {std::pair(Plugin::kVolumeRestrictions, &MissingClaim),
                                         std::pair(Plugin::kVolumeBinding, &UnusableClaim),
                                         std::pair(Plugin::kVolumeBinding, &UnboundClaim),
                                         std::pair(Plugin::kVolumeZone, &UnknownZone),
                                         std::pair(Plugin::kNodeVolumeLimits, &MissingClaim)}) {
    if (!profile.Runs(plugin)) continue;
    for (const PodVolumes::Claim& use : pod.claims) {
      if (std::string fault = fault_of(inventory, pod, use); !fault.empty()) return fault;
    }
  }
  return {};
}

}  // namespace muster
