#include "store/state/object.h"

#include "store/base/text.h"
#include "store/schema/proto/meta_v1.pb.h"

namespace muster {

using metav1::ObjectMeta;

Key Key::Parse(std::string_view text) {
  const auto [resource, rest] = Cut(text, '/');
  const auto [namespace_name, name] = Cut(rest, '/');
  return {resource, namespace_name, name};
}

std::string Key::ToString() const { return Concat(resource, "/", namespace_name, "/", name); }

std::string_view MetadataView::name() const {
  return BytesAt(bytes_, {ObjectMeta::kNameFieldNumber});
}

std::string_view MetadataView::namespace_name() const {
  return BytesAt(bytes_, {ObjectMeta::kNamespaceFieldNumber});
}

std::string_view MetadataView::uid() const {
  return BytesAt(bytes_, {ObjectMeta::kUidFieldNumber});
}

std::string_view MetadataView::resource_version() const {
  return BytesAt(bytes_, {ObjectMeta::kResourceVersionFieldNumber});
}

bool MetadataView::is_terminating() const {
  return FindField(bytes_, ObjectMeta::kDeletionTimestampFieldNumber).number != 0;
}

std::optional<std::string_view> MetadataView::Label(std::string_view key) const {
  for (const WireField& field : WireFields(bytes_)) {
    if (field.number == ObjectMeta::kLabelsFieldNumber && BytesAt(field.bytes, {1}) == key) {
      return BytesAt(field.bytes, {2});
    }
  }
  return std::nullopt;
}

std::string Object::Versioned() const { return WithVersion(bytes, revision); }

std::string WithVersion(std::string_view object, Revision revision) {
  return WithInnerField(object, MetadataView::kField, ObjectMeta::kResourceVersionFieldNumber,
                        revision != 0 ? std::to_string(revision) : "");
}

}  // namespace muster
