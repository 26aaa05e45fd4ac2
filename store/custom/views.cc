#include "store/custom/views.h"

#include <optional>

#include "store/codec/protobuf.h"
#include "store/codec/wire.h"
#include "store/schema/proto/internal.pb.h"

namespace muster {
namespace {

using internal::CustomObject;

std::string_view OriginIn(std::string_view stored) {
  return BytesAt(stored, {CustomObject::kOriginFieldNumber});
}

std::optional<std::string_view> FindView(std::string_view stored, std::string_view api_version) {
  for (const WireField& field : WireFields(OriginIn(stored))) {
    if (field.number == CustomObject::Origin::kViewsFieldNumber &&
        BytesAt(field.bytes, {CustomObject::View::kApiVersionFieldNumber}) == api_version)
      return BytesAt(field.bytes, {CustomObject::View::kObjectFieldNumber});
  }
  return std::nullopt;
}

}  // namespace

std::string ViewOf(std::string_view object) { return WithView("", object); }

std::string WithView(std::string_view object, std::string_view other) {
  auto result = Parse<CustomObject>(other);
  auto metadata = Parse<metav1::ObjectMeta>(BytesAt(object, {CustomObject::kMetadataFieldNumber}));
  metadata.mutable_labels()->Swap(result.mutable_metadata()->mutable_labels());
  metadata.mutable_annotations()->Swap(result.mutable_metadata()->mutable_annotations());
  *result.mutable_metadata() = std::move(metadata);
  result.clear_origin();
  return result.SerializeAsString();
}

std::string WithOrigin(std::string_view object, std::string_view api_version, std::string_view kind,
                       std::span<const std::pair<std::string_view, std::string>> others) {
  CustomObject::Origin origin;
  origin.set_api_version(std::string(api_version));
  origin.set_kind(std::string(kind));
  for (const auto& [version, other] : others) {
    CustomObject::View& view = *origin.add_views();
    view.set_api_version(std::string(version));
    view.set_object(ViewOf(other));
  }
  return WithField(object, CustomObject::kOriginFieldNumber, origin.SerializeAsString());
}

bool HasViews(std::string_view stored) {
  return FindField(OriginIn(stored), CustomObject::Origin::kViewsFieldNumber).number != 0;
}

bool HasView(std::string_view stored, std::string_view api_version) {
  const std::string_view origin = OriginIn(stored);
  return BytesAt(origin, {CustomObject::Origin::kApiVersionFieldNumber}) == api_version ||
         FindField(origin, CustomObject::Origin::kIsForeignFieldNumber).integer != 0 ||
         FindView(stored, api_version);
}

std::string InVersion(std::string_view stored, std::string_view api_version) {
  const std::optional<std::string_view> view = FindView(stored, api_version);
  return view ? WithView(stored, *view) : WithField(stored, CustomObject::kOriginFieldNumber, "");
}

}  // namespace muster
