#include "controller/runtime/reconciler.h"
#include "controller/volumes/volumes.h"
#include "store/codec/protobuf.h"
#include "store/rules/kinds/volume.h"
#include "store/schema/proto/storage_v1.pb.h"
#include "store/state/index.h"

namespace muster {
namespace {

using corev1::PersistentVolume;
using corev1::PersistentVolumeClaim;
using storagev1::VolumeAttributesClass;

template <typename T>
bool Is(const Object& object) {
  return object.Is(ResourceOf<T>().storage_name);
}

bool IsShutDown(const Object& pod) {
  const auto metadata = Parse<metav1::ObjectMeta>(pod.metadata().bytes());
  return metadata.has_deletion_timestamp() && metadata.deletion_grace_period_seconds() == 0;
}

// The keys of the claims that a pod holds, which it does from its binding until it is gone.
std::vector<std::string> ClaimsOf(const Object& pod) {
  if (NodeOfPod(pod.bytes).empty()) return {};
  std::vector<std::string> claims;
  const auto add = [&](std::string_view name) {
    claims.push_back(
        KeyOf<PersistentVolumeClaim>(Key::Parse(pod.key).namespace_name, name).ToString());
  };
  for (const WireField& field : WireFields(BytesAt(pod.bytes, {corev1::Pod::kSpecFieldNumber}))) {
    if (field.number > corev1::PodSpec::kVolumesFieldNumber) break;
    using Source = corev1::VolumeSource;
    const std::string_view source = BytesAt(field.bytes, {corev1::Volume::kSourceFieldNumber});
    const std::string_view name =
        BytesAt(source, {Source::kPersistentVolumeClaimFieldNumber,
                         corev1::PersistentVolumeClaimVolumeSource::kClaimNameFieldNumber});
    if (!name.empty()) add(name);
    // A pod owns its ephemeral claims, and once shut down it may be waiting for them to go.
    if (FindField(source, Source::kEphemeralFieldNumber).number != 0 && !IsShutDown(pod))
      add(Concat(pod.name(), "-", BytesAt(field.bytes, {corev1::Volume::kNameFieldNumber})));
  }
  return claims;
}

// The keys of all that `object` uses.
std::vector<std::string> HeldBy(const Object* object) {
  if (object == nullptr) return {};
  if (object->Is(kPods)) return ClaimsOf(*object);
  std::vector<std::string> classes;
  const auto add = [&](std::string_view name) {
    if (!name.empty()) classes.push_back(KeyOf<VolumeAttributesClass>("", name).ToString());
  };
  if (Is<PersistentVolume>(*object))
    add(Parse<PersistentVolume>(object->bytes).spec().volume_attributes_class_name());
  if (Is<PersistentVolumeClaim>(*object)) {
    const auto claim = Parse<PersistentVolumeClaim>(object->bytes);
    std::ranges::for_each(AttributesClassesOf(claim), add);
  }
  return classes;
}

template <typename T>
Plan Release(T object, std::string_view finalizer) {
  if (!Contains(object.metadata().finalizers(), finalizer)) return {};
  EraseIf(object.mutable_metadata()->mutable_finalizers(),
          std::bind_front(std::equal_to(), finalizer));
  return {.writes = {UpdateRequest(object)}};
}

class VolumeProtection final : public Reconciler {
 public:
  using Reconciler::Reconciler;

 private:
  void Notice(const Event& event, const State& /*state*/) override {
    const Object& object = *event.object;
    for (const std::string& key : HeldBy(event.after())) ++users_[key];
    for (const std::string& key : HeldBy(event.before.get())) {
      if (--users_[key] > 0) continue;
      users_.erase(key);
      Wake(key);
    }
    if ((Is<PersistentVolumeClaim>(object) || Is<PersistentVolume>(object) ||
         Is<VolumeAttributesClass>(object)) &&
        object.metadata().is_terminating())
      Wake(object.key);
  }

  Plan Reconcile(const Object& object, const State& /*state*/, Moment /*now*/) override {
    if (!object.metadata().is_terminating() || users_.contains(object.key)) return {};
    if (Is<VolumeAttributesClass>(object))
      return Release(Parse<VolumeAttributesClass>(object.Versioned()), kAttributesProtection);
    if (Is<PersistentVolumeClaim>(object))
      return Release(Parse<PersistentVolumeClaim>(object.Versioned()), kClaimProtection);
    auto volume = Parse<PersistentVolume>(object.Versioned());
    if (volume.status().phase() == "Bound") return {};
    return Release(std::move(volume), kVolumeProtection);
  }

  StringMap<int> users_;  // How many objects hold each key.
};

}  // namespace

std::unique_ptr<Controller> MakeVolumeProtection(std::string_view name) {
  return std::make_unique<VolumeProtection>(name);
}

}  // namespace muster
