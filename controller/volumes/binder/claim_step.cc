#include "controller/volumes/binder/step.h"
#include "controller/volumes/model/annotations.h"
#include "controller/volumes/model/matching.h"
#include "controller/volumes/model/reservation.h"
#include "store/base/text.h"
#include "store/codec/protobuf.h"
#include "store/rules/kinds/volume.h"
#include "store/value/quantity.h"

namespace muster {
namespace {

using corev1::PersistentVolumeClaim;

PersistentVolumeClaim Editable(const ClaimFacts& claim) {
  return Parse<PersistentVolumeClaim>(claim.object->Versioned());
}

BinderStep Warning(std::string reason, std::string message) {
  return {.remark = {{true, std::move(reason), std::move(message)}}};
}

Request PointAtVolume(const ClaimFacts& facts, const VolumeFacts& volume) {
  PersistentVolumeClaim claim = Editable(facts);
  Labels* annotations = claim.mutable_metadata()->mutable_annotations();
  if (facts.volume_name.empty()) Slot(annotations, kBoundByController) = "yes";
  Slot(annotations, kBindCompleted) = "yes";
  claim.mutable_spec()->set_volume_name(std::string(volume.name()));
  return UpdateRequest(claim);
}

Request MarkBound(const ClaimFacts& facts, const VolumeFacts& volume_facts) {
  PersistentVolumeClaim claim = Editable(facts);
  const auto volume = Parse<corev1::PersistentVolume>(volume_facts.object->bytes);
  corev1::PersistentVolumeClaimStatus& status = *claim.mutable_status();
  status.set_phase("Bound");
  *status.mutable_access_modes() = volume.spec().access_modes();
  // From now on, these two belong to whoever resizes and modifies the volume.
  if (facts.phase != StoragePhase::kBound) {
    *status.mutable_capacity() = volume.spec().capacity();
    const std::string* file_system_size =
        Lookup(volume.metadata().annotations(), "volume.alpha.kubernetes.io/pre-resize-capacity");
    if (const auto size = file_system_size ? Quantity::Parse(*file_system_size) : std::nullopt)
      Slot(status.mutable_capacity(), kStorage).set_text(size->ToString());
  }
  if (facts.phase == StoragePhase::kPending && volume.spec().has_volume_attributes_class_name())
    status.set_current_volume_attributes_class_name(volume.spec().volume_attributes_class_name());
  return UpdateRequest(claim, "status");
}

BinderStep Bind(const ClaimFacts& claim, const VolumeFacts& volume) {
  if (!volume.IsBoundTo(claim)) return {ReserveVolume(volume, claim)};
  if (volume.phase != StoragePhase::kBound) return {SetPhase(volume, StoragePhase::kBound)};
  if (!claim.is_fully_bound()) return {PointAtVolume(claim, volume)};
  if (claim.phase != StoragePhase::kBound || claim.granted_modes != volume.terms.access_modes)
    return {MarkBound(claim, volume)};
  return {};
}

Request MarkUnbound(const ClaimFacts& facts, StoragePhase phase) {
  PersistentVolumeClaim claim = Editable(facts);
  corev1::PersistentVolumeClaimStatus& status = *claim.mutable_status();
  status.set_phase(std::string(NameOf(phase)));
  status.clear_access_modes();
  status.clear_capacity();
  status.clear_current_volume_attributes_class_name();
  return UpdateRequest(claim, "status");
}

BinderStep Lose(const ClaimFacts& claim, std::string reason, std::string message) {
  if (claim.phase == StoragePhase::kLost) return {};
  return {MarkUnbound(claim, StoragePhase::kLost), {{true, std::move(reason), std::move(message)}}};
}

BinderStep KeepBound(const ClaimFacts& claim, const VolumeFacts* volume) {
  if (volume == nullptr) {
    return Lose(claim, "ClaimLost",
                Concat("Bound claim has lost ", claim.volume_name.empty() ? "reference to" : "its",
                       " PersistentVolume. Data on the volume is lost!"));
  }
  if (volume->claim_key.empty() || volume->IsBoundTo(claim)) return Bind(claim, *volume);
  return Lose(claim, "ClaimMisbound",
              "Two claims are bound to the same volume, this one is bound incorrectly");
}

BinderStep BindToNamed(const ClaimFacts& claim, const VolumeFacts* volume) {
  if (volume == nullptr) return {};
  if (volume->IsPromisedTo(claim)) return Bind(claim, *volume);
  if (!volume->claim_key.empty()) {
    return Warning("FailedBinding",
                   Concat("volume \"", volume->name(), "\" already bound to a different claim."));
  }
  const std::string mismatch = Mismatch(claim, *volume);
  if (mismatch.empty()) return Bind(claim, *volume);
  return Warning("VolumeMismatch",
                 Concat("Cannot bind to requested volume \"", volume->name(), "\": ", mismatch));
}

BinderStep HandToProvisioner(const ClaimFacts& facts, const StorageClassFacts* storage_class) {
  if (storage_class == nullptr) {
    return Warning("ProvisioningFailed", Concat("storageclass.storage.k8s.io \"",
                                                facts.terms.class_name, "\" not found"));
  }
  const MigratedPlugin* plugin = FindMigratedPlugin(storage_class->provisioner);
  const std::string_view name =
      plugin != nullptr ? plugin->driver : std::string_view(storage_class->provisioner);
  if (name.starts_with("kubernetes.io/"))
    return Warning("ProvisioningFailed", Concat("no volume plugin matched name: ", name));

  BinderStep step{
      .remark = {
          {false, "ExternalProvisioning",
           Concat("Waiting for a volume to be created either by the external provisioner '", name,
                  "' or manually by the system administrator. If volume creation is "
                  "delayed, please verify that the provisioner is running and correctly "
                  "registered.")}}};
  PersistentVolumeClaim claim = Editable(facts);
  Labels* annotations = claim.mutable_metadata()->mutable_annotations();
  if (LabelOf(*annotations, kProvisioner) == name) return step;
  Slot(annotations, kProvisioner) = name;
  Slot(annotations, kBetaProvisioner) = name;
  step.write = UpdateRequest(claim);
  return step;
}

BinderStep AwaitVolume(const ClaimFacts& facts, const VolumeInventory& inventory,
                       const State& state) {
  if (!facts.names_class) {
    const std::string name = DefaultClassAmong(state.List(Concat(kStorageClasses, "/")));
    if (!name.empty()) {
      PersistentVolumeClaim claim = Editable(facts);
      claim.mutable_spec()->set_storage_class_name(name);
      return {UpdateRequest(claim)};
    }
  }
  if (facts.terms.class_name.empty()) {
    return {
        .remark = {{false, "FailedBinding",
                    "no persistent volumes available for this claim and no storage class is set"}}};
  }
  if (inventory.WaitsForConsumer(facts) && !facts.selected_node) {
    return {.remark = {{false, "WaitForFirstConsumer",
                        "waiting for first consumer to be created before binding"}}};
  }
  return HandToProvisioner(facts, inventory.FindClass(facts.terms.class_name));
}

}  // namespace

BinderStep NextStepFor(const ClaimFacts& claim, const VolumeInventory& inventory,
                       const State& state) {
  const VolumeFacts* named = inventory.FindVolume(claim.volume_name);
  if (claim.is_bind_completed) return KeepBound(claim, named);
  if (claim.phase != StoragePhase::kPending) return {MarkUnbound(claim, StoragePhase::kPending)};
  if (!claim.volume_name.empty()) return BindToNamed(claim, named);
  const VolumeFacts* volume = PromisedVolume(inventory, claim);
  if (volume == nullptr && !inventory.WaitsForConsumer(claim))
    volume = BestFreeVolume(inventory, claim);
  return volume != nullptr ? Bind(claim, *volume) : AwaitVolume(claim, inventory, state);
}

}  // namespace muster
