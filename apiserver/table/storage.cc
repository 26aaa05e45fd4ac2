// The printers for volumes and their drivers.
#include "apiserver/table/cells.h"
#include "store/rules/kinds/volume.h"
#include "store/schema/proto/storage_v1.pb.h"

namespace muster {
namespace {

std::string ModesOf(const Repeated<std::string>& modes) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kShortNames = {
      {{"ReadWriteOnce", "RWO"},
       {"ReadOnlyMany", "ROX"},
       {"ReadWriteMany", "RWX"},
       {"ReadWriteOncePod", "RWOP"}}};
  std::vector<std::string_view> names;
  for (const auto& [mode, name] : kShortNames) {
    if (Contains(modes, mode)) names.push_back(name);
  }
  return Join(names, ",");
}

std::string_view StorageOf(const ResourceList& capacity) {
  const util::Quantity* amount = Lookup(capacity, kStorage);
  return amount != nullptr ? std::string_view(amount->text()) : "0";
}

template <typename T>
std::string_view PhaseOf(const T& object) {
  return object.metadata().has_deletion_timestamp() ? "Terminating"
                                                    : std::string_view(object.status().phase());
}

Cells VolumeCells(const corev1::PersistentVolume& volume, WallTime now) {
  const corev1::PersistentVolumeSpec& spec = volume.spec();
  return {volume.metadata().name(),
          StorageOf(spec.capacity()),
          ModesOf(spec.access_modes()),
          spec.persistent_volume_reclaim_policy(),
          PhaseOf(volume),
          spec.has_claim_ref() ? Concat(spec.claim_ref().namespace_(), "/", spec.claim_ref().name())
                               : "",
          StorageClassOf(volume),
          OrUnset(spec.volume_attributes_class_name()),
          volume.status().reason(),
          AgeOf(volume, now),
          OrUnset(spec.volume_mode())};
}

Cells ClaimCells(const corev1::PersistentVolumeClaim& claim, WallTime now) {
  const corev1::PersistentVolumeClaimSpec& spec = claim.spec();
  const bool is_bound = !spec.volume_name().empty();
  return {claim.metadata().name(),
          PhaseOf(claim),
          spec.volume_name(),
          is_bound ? StorageOf(claim.status().capacity()) : "",
          is_bound ? ModesOf(claim.status().access_modes()) : "",
          StorageClassOf(claim),
          OrUnset(spec.volume_attributes_class_name()),
          AgeOf(claim, now),
          OrUnset(spec.volume_mode())};
}

Cells ClassCells(const storagev1::StorageClass& it, WallTime now) {
  return {Concat(it.metadata().name(), IsDefaultClass(it.metadata()) ? " (default)" : ""),
          it.provisioner(),
          it.reclaim_policy(),
          it.volume_binding_mode(),
          it.allow_volume_expansion(),
          AgeOf(it, now)};
}

Cells DriverCells(const storagev1::CSIDriver& driver, WallTime now) {
  const storagev1::CSIDriverSpec& spec = driver.spec();
  return {driver.metadata().name(),
          spec.attach_required(),
          spec.pod_info_on_mount(),
          spec.storage_capacity(),
          spec.token_requests().empty()
              ? "<unset>"
              : JoinEach(spec.token_requests(), &storagev1::TokenRequest::audience),
          spec.requires_republish(),
          OrNone(Join(spec.volume_lifecycle_modes(), ",")),
          AgeOf(driver, now)};
}

}  // namespace

std::vector<Printer> StoragePrinters() {
  return {
      For<corev1::PersistentVolume>(
          "Name,Capacity,Access Modes,Reclaim "
          "Policy,Status,Claim,StorageClass,VolumeAttributesClass,Reason,Age,VolumeMode*",
          VolumeCells),
      For<corev1::PersistentVolumeClaim>("Name,Status,Volume,Capacity,Access "
                                         "Modes,StorageClass,VolumeAttributesClass,Age,VolumeMode*",
                                         ClaimCells),
      For<storagev1::StorageClass>(
          "Name,Provisioner,ReclaimPolicy,VolumeBindingMode,AllowVolumeExpansion,Age", ClassCells),
      For<storagev1::CSIDriver>("Name,?AttachRequired,?PodInfoOnMount,?StorageCapacity,"
                                "TokenRequests,?RequiresRepublish,Modes,Age",
                                DriverCells),
      For<storagev1::CSINode>(
          "Name,#Drivers,Age",
          [](const auto& it, WallTime now) -> Cells {
            return {it.metadata().name(), it.spec().drivers_size(), AgeOf(it, now)};
          }),
      For<storagev1::VolumeAttachment>("Name,Attacher,PV,Node,?Attached,Age",
                                       [](const auto& it, WallTime now) -> Cells {
                                         return {it.metadata().name(),
                                                 it.spec().attacher(),
                                                 it.spec().source().persistent_volume_name(),
                                                 it.spec().node_name(),
                                                 it.status().attached(),
                                                 AgeOf(it, now)};
                                       }),
      For<storagev1::VolumeAttributesClass>(
          "Name,DriverName,Age",
          [](const auto& it, WallTime now) -> Cells {
            return {it.metadata().name(), it.driver_name(), AgeOf(it, now)};
          }),
  };
}

}  // namespace muster
