#include "controller/volumes/binder/step.h"
#include "controller/volumes/model/annotations.h"
#include "store/base/text.h"
#include "store/codec/protobuf.h"
#include "store/schema/proto/core_v1.pb.h"

namespace muster {
namespace {

using corev1::PersistentVolume;

std::optional<Request> Release(const VolumeFacts& volume) {
  if (volume.phase == StoragePhase::kFailed) return std::nullopt;
  return SetPhase(volume, StoragePhase::kReleased);
}

// The volume's claim has got another.
std::optional<Request> Withdraw(const VolumeFacts& facts) {
  auto volume = Parse<PersistentVolume>(facts.object->Versioned());
  Labels& annotations = *volume.mutable_metadata()->mutable_annotations();
  if (Lookup(annotations, kProvisionedBy) != nullptr &&
      volume.spec().persistent_volume_reclaim_policy() == "Delete")
    return Release(facts);  // For its provisioner to delete.
  if (Lookup(annotations, kBoundByController) != nullptr) {
    EraseKey(&annotations, kBoundByController);
    volume.mutable_spec()->clear_claim_ref();
  } else {
    volume.mutable_spec()->mutable_claim_ref()->clear_uid();  // The user's promise stands.
  }
  return UpdateRequest(volume);
}

}  // namespace

BinderStep NextStepFor(const VolumeFacts& volume, const VolumeInventory& inventory) {
  if (volume.claim_uid.empty()) return {SetPhase(volume, StoragePhase::kAvailable)};
  const ClaimFacts* claim = inventory.FindClaim(volume.claim_key);
  if (claim == nullptr || !volume.IsBoundTo(*claim)) return {Release(volume)};
  if (claim->volume_name == volume.name()) return {SetPhase(volume, StoragePhase::kBound)};
  if (!claim->volume_name.empty()) return {Withdraw(volume)};
  if (claim->terms.is_block == volume.terms.is_block) return {};  // The claim's steps go on.
  return {.remark = {{true, "VolumeMismatch",
                      Concat("Cannot bind PersistentVolume to requested PersistentVolumeClaim \"",
                             claim->object->name(), "\" due to incompatible volumeMode.")}}};
}

std::optional<Request> SetPhase(const VolumeFacts& volume, StoragePhase phase) {
  if (volume.phase == phase) return std::nullopt;
  auto changed = Parse<PersistentVolume>(volume.object->Versioned());
  changed.mutable_status()->set_phase(std::string(NameOf(phase)));
  changed.mutable_status()->clear_message();
  return UpdateRequest(changed, "status");
}

}  // namespace muster
