// What volumes, claims and those that look after them agree on.
#pragma once

#include <array>

#include "store/rules/path.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/state/object.h"
#include "store/value/entries.h"

namespace muster {

inline constexpr std::string_view kStorage = "storage";
inline constexpr std::string_view kVolumeProtection = "kubernetes.io/pv-protection";
inline constexpr std::string_view kClaimProtection = "kubernetes.io/pvc-protection";
inline constexpr std::string_view kAttributesProtection = "kubernetes.io/vac-protection";

// It is older than `spec.storageClassName`, and still overrides it.
inline constexpr std::string_view kClassAnnotation = "volume.beta.kubernetes.io/storage-class";

// Of a claim or a volume.
template <typename T>
std::string_view StorageClassOf(const T& object) {
  const std::string* annotated = Lookup(object.metadata().annotations(), kClassAnnotation);
  return annotated != nullptr ? *annotated : object.spec().storage_class_name();
}

inline bool IsDefaultClass(const metav1::ObjectMeta& storage_class) {
  const Labels& annotations = storage_class.annotations();
  return LabelOf(annotations, "storageclass.kubernetes.io/is-default-class") == "true" ||
         LabelOf(annotations, "storageclass.beta.kubernetes.io/is-default-class") == "true";
}

// The VolumeAttributesClass that a claim asks for, has, and is being changed to. Any may be empty.
inline std::array<std::string_view, 3> AttributesClassesOf(
    const corev1::PersistentVolumeClaim& claim) {
  return {claim.spec().volume_attributes_class_name(),
          claim.status().current_volume_attributes_class_name(),
          claim.status().modify_volume_status().target_volume_attributes_class_name()};
}

// kinds/volume.cc. An inline volume is one that a VolumeAttachment spells out.
void Protect(metav1::ObjectMeta& metadata, std::string_view finalizer);
void DefaultVolumeSpec(corev1::PersistentVolumeSpec& spec);
void ValidateVolumeSpec(const corev1::PersistentVolumeSpec& spec, bool is_inline, const Path& at);
void ValidateAccessModes(const Repeated<std::string>& modes, const Path& at);
void ValidateHostPath(const corev1::HostPathVolumeSource& source, const Path& at);
void ValidateDriverName(std::string_view name, const Path& at);

// kinds/volume_claim.cc
void DefaultClaimSpec(corev1::PersistentVolumeClaimSpec& spec);
void DefaultClaim(corev1::PersistentVolumeClaim& claim);
// The name of the default among these StorageClasses, or an empty string.
std::string DefaultClassAmong(const std::vector<ObjectPtr>& classes);
void ValidateClaimSpec(const corev1::PersistentVolumeClaimSpec& spec, const Path& at);

}  // namespace muster
