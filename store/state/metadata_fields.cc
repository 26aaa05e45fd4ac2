#include "store/state/metadata_fields.h"

#include "store/schema/proto/meta_v1.pb.h"

namespace muster {

using metav1::ObjectMeta;
using metav1::OwnerReference;

std::string_view AnnotationOf(const Object& object, std::string_view key) {
  for (const WireField& field : WireFields(object.metadata().bytes())) {
    if (field.number == ObjectMeta::kAnnotationsFieldNumber && BytesAt(field.bytes, {1}) == key)
      return BytesAt(field.bytes, {2});
  }
  return {};
}

bool HasFinalizer(const Object& object, std::string_view finalizer) {
  for (const WireField& field : WireFields(object.metadata().bytes())) {
    if (field.number == ObjectMeta::kFinalizersFieldNumber && field.bytes == finalizer) return true;
  }
  return false;
}

int64_t GenerationOf(const Object& object) {
  return static_cast<int64_t>(
      FindField(object.metadata().bytes(), ObjectMeta::kGenerationFieldNumber).integer);
}

WallTime CreationOf(const Object& object) {
  const std::string_view time =
      BytesAt(object.metadata().bytes(), {ObjectMeta::kCreationTimestampFieldNumber});
  return WallTime(std::chrono::seconds(FindField(time, metav1::Time::kSecondsFieldNumber).integer));
}

bool IsOlder(const Object& left, const Object& right) {
  return std::pair(CreationOf(left), left.name()) < std::pair(CreationOf(right), right.name());
}

ControllerView::ControllerView(const Object& dependent) {
  for (const WireField& field : WireFields(dependent.metadata().bytes())) {
    if (field.number != ObjectMeta::kOwnerReferencesFieldNumber ||
        FindField(field.bytes, OwnerReference::kControllerFieldNumber).integer == 0)
      continue;
    kind = BytesAt(field.bytes, {OwnerReference::kKindFieldNumber});
    name = BytesAt(field.bytes, {OwnerReference::kNameFieldNumber});
    uid = BytesAt(field.bytes, {OwnerReference::kUidFieldNumber});
    return;
  }
}

}  // namespace muster
