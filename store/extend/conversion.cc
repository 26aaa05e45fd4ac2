#include "store/extend/conversion.h"

#include "store/codec/protobuf.h"
#include "store/custom/custom_resource.h"
#include "store/custom/views.h"
#include "store/extend/service_address.h"
#include "store/schema/proto/apiextensions_v1.pb.h"
#include "store/schema/proto/internal.pb.h"
#include "store/value/api_error.h"

namespace muster {
namespace {

using namespace std::chrono_literals;
using internal::CustomObject;

constexpr auto kTimeout = 30s;
// A write that needs no conversion must not hang on a webhook that is down.
constexpr auto kTimeoutOfView = 2s;

// Returns `object` with what a conversion may change taken from `converted`.
absl::StatusOr<std::string> TakeConverted(const Resource& resource, std::string_view object,
                                          const Json& converted, std::string_view api_version) {
  ASSIGN_OR_RETURN(const Decoded decoded, FromTree(*resource.type, converted));
  const MetadataView before(object);
  const MetadataView after(decoded.bytes);
  if (decoded.api_version != api_version || decoded.kind != resource.type->name ||
      after.name() != before.name() || after.namespace_name() != before.namespace_name() ||
      after.uid() != before.uid())
    return Failure("it returned another object, kind or version than was asked for");
  return WithView(object, decoded.bytes);
}

// Returns nothing while the webhook has not answered.
std::optional<absl::StatusOr<std::string>> Call(const ExtensionSession& session,
                                                const Resource& resource, std::string_view from,
                                                std::string_view to, std::string_view object,
                                                std::chrono::seconds timeout) {
  const auto& webhook = *resource.custom->conversion;
  absl::StatusOr<HttpPool::Request> request =
      RequestTo(webhook.client_config(), session.context.state(),
                session.dialogue != nullptr ? session.dialogue->seed() : 0, timeout);
  if (absl::IsUnimplemented(request.status())) {
    session.context.Warn(Concat("the conversion webhook of ", resource.storage_name,
                                " was passed over: ", MessageOf(request.status())));
    return std::string(object);
  }
  if (!request.ok()) return request.status();
  if (session.dialogue == nullptr) return std::nullopt;
  Json review =
      Json::Object({{"kind", "ConversionReview"},
                    {"apiVersion", Concat("apiextensions.k8s.io/",
                                          ReviewVersion(webhook.conversion_review_versions()))}});
  review.Slot("request") = Json::Object(
      {{"desiredAPIVersion", to},
       {"objects", Json::Array{ToTree(*resource.type, object, {from, resource.type->name})}}});
  const std::optional<absl::StatusOr<Json>> response =
      session.dialogue->Ask(resource.storage_name, *std::move(request), std::move(review));
  if (!response) return std::nullopt;
  if (!response->ok()) return response->status();
  if (const Json& result = (**response)["result"]; result["status"].text() != "Success")
    return Failure("{}", result["message"].text());
  const Json::Array& objects = (**response)["convertedObjects"].items();
  return TakeConverted(resource, object, objects.size() == 1 ? objects[0] : Json::Object(), to);
}

absl::Status Failed(const Resource& resource, std::string_view from, const absl::Status& why) {
  return ApiError(500, "InternalError",
                  fmt::format("conversion webhook for {}, Kind={} failed: {}", from,
                              resource.type->name, MessageOf(why)));
}

// The result has only what the schema of that version knows, if it is served.
absl::StatusOr<std::string> Convert(const ExtensionSession& session, const Resource& resource,
                                    std::string_view from, std::string_view to,
                                    std::string_view object) {
  if (from == to) return std::string(object);
  std::optional<absl::StatusOr<std::string>> converted =
      Call(session, resource, from, to, object, kTimeout);
  if (!converted) return AwaitingWebhooks();
  if (!converted->ok()) return Failed(resource, from, converted->status());
  const ResourcePtr target = FindResource(session.context.state(), to, resource.plural);
  if (target == nullptr) return *std::move(converted);
  return target->traits().from_stored(WithOrigin(**converted, to, resource.type->name));
}

}  // namespace

bool LacksView(const Resource& resource, const Object& stored) {
  return resource.custom != nullptr && resource.custom->conversion != nullptr &&
         !HasView(stored.bytes, resource.api_version);
}

bool LacksSomeView(const Resource& resource, const Object& stored) {
  return resource.custom != nullptr && resource.custom->conversion != nullptr &&
         !std::ranges::all_of(resource.custom->served_versions,
                              [&](const std::string& each) { return HasView(stored.bytes, each); });
}

absl::Status CheckHasView(const Resource& resource, const Object& stored) {
  if (!LacksView(resource, stored)) return absl::OkStatus();
  return ApiError(500, "ServerTimeout",
                  fmt::format("conversion webhook for {}, Kind={} has yet to convert {} to {}",
                              KindOf(stored).group_version(), resource.type->name,
                              Quoted(stored.name()), resource.version));
}

absl::StatusOr<std::string> ConvertObject(const ExtensionSession& session, const Resource& from,
                                          const Resource& to, std::string_view object) {
  if (from.custom != nullptr && from.custom->conversion != nullptr)
    return Convert(session, from, from.api_version, to.api_version, object);
  const std::string stored =
      from.traits().to_stored ? from.traits().to_stored(object) : std::string(object);
  return to.traits().from_stored ? to.traits().from_stored(stored) : stored;
}

absl::StatusOr<std::string> ConvertStored(const ExtensionSession& session, const Object& stored) {
  const Resource& resource = *session.request.resource;
  return Convert(session, resource, KindOf(stored).group_version(), resource.api_version,
                 WithField(stored.bytes, CustomObject::kOriginFieldNumber, ""));
}

absl::StatusOr<std::string> WithViews(const ExtensionSession& session, std::string_view object,
                                      bool needs_all) {
  const Resource& resource = *session.request.resource;
  const std::string& storage = resource.custom->storage_version;
  ASSIGN_OR_RETURN(const std::string kept,
                   Convert(session, resource, resource.api_version, storage, object));
  std::vector<std::pair<std::string_view, std::string>> views;
  bool awaits = false;
  for (const std::string& version : resource.custom->served_versions) {
    if (version == storage) continue;
    const bool is_needed = needs_all || version == resource.api_version;
    std::optional<absl::StatusOr<std::string>> view =
        Call(session, resource, storage, version, kept, is_needed ? kTimeout : kTimeoutOfView);
    awaits |= !view;
    if (view && !view->ok() && is_needed) return Failed(resource, storage, view->status());
    if (view && view->ok()) views.emplace_back(version, **std::move(view));
  }
  if (awaits) return AwaitingWebhooks();
  return WithOrigin(kept, storage, resource.type->name, views);
}

std::optional<std::string> KeepingViews(const Object& stored, std::string_view shown,
                                        std::string_view changed) {
  if (!HasViews(stored.bytes) || ViewOf(shown) != ViewOf(changed)) return std::nullopt;
  return WithField(WithView(changed, stored.bytes), CustomObject::kOriginFieldNumber,
                   BytesAt(stored.bytes, {CustomObject::kOriginFieldNumber}));
}

}  // namespace muster
