#include "controller/runtime/event_recorder.h"
#include "controller/runtime/reconciler.h"
#include "controller/simulation/simulation.h"
#include "controller/volumes/model/annotations.h"
#include "store/base/text.h"
#include "store/codec/protobuf.h"
#include "store/rules/kinds/volume.h"
#include "store/schema/proto/storage_v1.pb.h"

namespace muster {
namespace {

using corev1::PersistentVolume;
using corev1::PersistentVolumeClaim;
using storagev1::StorageClass;

constexpr std::string_view kDriver = "simulated.muster";

PersistentVolume VolumeFor(const PersistentVolumeClaim& claim, const StorageClass& storage_class) {
  PersistentVolume volume;
  volume.mutable_metadata()->set_name("pvc-" + claim.metadata().uid());
  Slot(volume.mutable_metadata()->mutable_annotations(), kProvisionedBy) = kDriver;
  corev1::PersistentVolumeSpec& spec = *volume.mutable_spec();
  if (const util::Quantity* size = Lookup(claim.spec().resources().requests(), kStorage))
    Slot(spec.mutable_capacity(), kStorage) = *size;
  *spec.mutable_access_modes() = claim.spec().access_modes();
  spec.set_volume_mode(claim.spec().volume_mode());
  if (!claim.spec().volume_attributes_class_name().empty())
    spec.set_volume_attributes_class_name(claim.spec().volume_attributes_class_name());
  spec.set_storage_class_name(storage_class.metadata().name());
  spec.set_persistent_volume_reclaim_policy(storage_class.reclaim_policy());
  *spec.mutable_mount_options() = storage_class.mount_options();
  spec.mutable_source()->mutable_csi()->set_driver(std::string(kDriver));
  spec.mutable_source()->mutable_csi()->set_volume_handle(claim.metadata().uid());
  corev1::ObjectReference& reference = *spec.mutable_claim_ref();
  reference.set_api_version("v1");
  reference.set_kind("PersistentVolumeClaim");
  reference.set_namespace_(claim.metadata().namespace_());
  reference.set_name(claim.metadata().name());
  reference.set_uid(claim.metadata().uid());
  return volume;
}

// It takes claims from the binder as an external provisioner does: by their annotation.
class VolumeSimulator final : public Reconciler {
 public:
  using Reconciler::Reconciler;

 private:
  static bool IsClaim(const Object& object) {
    return object.Is(ResourceOf<PersistentVolumeClaim>().storage_name);
  }

  void Notice(const Event& event, const State& state) override {
    const Object& object = *event.object;
    if (IsClaim(object) || object.Is(ResourceOf<PersistentVolume>().storage_name)) {
      Wake(object.key);
    } else if (object.Is(ResourceOf<StorageClass>().storage_name)) {
      for (const ObjectPtr& claim : state.List(ResourceOf<PersistentVolumeClaim>().Prefix()))
        Wake(claim->key);
    }
  }

  Plan Reconcile(const Object& object, const State& state, Moment now) override {
    if (object.metadata().is_terminating()) return {};
    return IsClaim(object) ? Provision(object, state, now.wall) : Reclaim(object);
  }

  Plan Provision(const Object& object, const State& state, WallTime now) {
    const auto claim = Parse<PersistentVolumeClaim>(object.bytes);
    if (LabelOf(claim.metadata().annotations(), kProvisioner) != kDriver ||
        !claim.spec().volume_name().empty())
      return {};
    const ObjectPtr& storage_class =
        state.Find(KeyOf<StorageClass>("", StorageClassOf(claim)).ToString());
    if (storage_class == nullptr) return {};
    const PersistentVolume volume = VolumeFor(claim, Parse<StorageClass>(storage_class->bytes));
    const std::string& name = volume.metadata().name();
    if (state.Find(KeyOf<PersistentVolume>("", name).ToString()) != nullptr) return {};
    Plan plan{.writes = {CreateRequest(volume)}};
    const std::string message = "Successfully provisioned volume " + name;
    if (auto note =
            recorder_.RequestIfNew(object, {false, "ProvisioningSucceeded", message}, state, now))
      plan.writes.push_back(*std::move(note));
    return plan;
  }

  static Plan Reclaim(const Object& object) {
    const auto volume = Parse<PersistentVolume>(object.bytes);
    if (LabelOf(volume.metadata().annotations(), kProvisionedBy) != kDriver ||
        volume.status().phase() != "Released" ||
        volume.spec().persistent_volume_reclaim_policy() != "Delete")
      return {};
    return {.writes = {DeleteRequest(object)}};
  }

  EventRecorder recorder_{kDriver};
};

}  // namespace

std::unique_ptr<Controller> MakeVolumeSimulator(std::string_view name) {
  return std::make_unique<VolumeSimulator>(name);
}

Request SimulatedStorageClass() {
  StorageClass storage_class;
  metav1::ObjectMeta& metadata = *storage_class.mutable_metadata();
  metadata.set_name("standard");
  Slot(metadata.mutable_annotations(), "storageclass.kubernetes.io/is-default-class") = "true";
  storage_class.set_provisioner(std::string(kDriver));
  return CreateRequest(storage_class);
}

}  // namespace muster
