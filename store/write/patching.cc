#include "store/base/text.h"
#include "store/codec/json_text.h"
#include "store/codec/protobuf.h"
#include "store/patch/apply.h"
#include "store/patch/patch.h"
#include "store/write/decoded.h"
#include "store/write/preparation.h"

namespace muster {
namespace {

// The member of a configuration that a write through `subresource` cannot change, or nothing.
std::string_view UnwritableHalf(const Resource& resource, std::string_view subresource) {
  if (subresource.empty()) return resource.status != nullptr ? "status" : "";
  return subresource == "status" ? "spec" : "";
}

// When kubectl turns from client-side to server-side apply, what it last applied and nobody has
// changed since is its own, which this returns. The annotation is kept true, for a way back.
FieldSet TakeOverFromClientSide(Cursor cursor, Json& live, Json configuration) {
  constexpr std::string_view kLastApplied = "kubectl.kubernetes.io/last-applied-configuration";
  const absl::StatusOr<Json> last = ParseJson(live["metadata"]["annotations"][kLastApplied].text());
  if (!last.ok()) return {};
  const FieldChanges since = CompareFields(cursor, *last, live);
  if (Json* annotations = configuration.Slot("metadata").Find("annotations"))
    annotations->Take(kLastApplied);
  live.Slot("metadata").Slot("annotations").Slot(kLastApplied) = ToText(configuration) + "\n";
  return Difference(AppliedFields(cursor, *last), Union(since.written, since.removed));
}

// The spec or the status, if a merge or a strategic patch cannot reach it.
const Field* UnreachedHalf(const Request& request) {
  const auto is_directive = [](const Json::Member& member) { return member.key.starts_with('$'); };
  if (request.has_own_type() || request.resource->custom != nullptr ||
      (request.patch_type != PatchType::kMerge && request.patch_type != PatchType::kStrategic) ||
      std::ranges::any_of(request.patch.members(), is_directive))
    return nullptr;
  for (const std::string_view name : {"spec", "status"}) {
    const Field* field = request.type().Find(name);
    if (field != nullptr && field->type->form == Form::kStruct && !field->optional &&
        request.patch.Find(name) == nullptr)
      return field;
  }
  return nullptr;
}

// The tree that a patch works on. What it cannot reach is left out, which is most of the work. An
// object that comes back without `managedFields` keeps those that it had.
Json TreeToPatch(const Request& request, const Object& old, const Field* unreached) {
  std::string bytes = WithVersion(
      request.has_own_type() ? request.subresource->view(old) : old.bytes, old.revision);
  if (unreached != nullptr) bytes = WithField(bytes, unreached->number, "");
  if (!request.has_own_type() && request.patch_type != PatchType::kJson &&
      request.patch["metadata"].Find("managedFields") == nullptr)
    bytes = WithInnerField(bytes, MetadataView::kField,
                           metav1::ObjectMeta::kManagedFieldsFieldNumber, "");
  return ToTree(request.type(), bytes, request.type_meta());
}

}  // namespace

absl::StatusOr<std::string> Preparation::Patched(const Object* old) {
  const Type& type = request_.type();
  if (request_.patch_type == PatchType::kStrategic && resource_.custom != nullptr) {
    return ApiError(415, "UnsupportedMediaType",
                    "a custom resource takes no strategic merge patch");
  }
  const Field* unreached = old != nullptr ? UnreachedHalf(request_) : nullptr;
  Json live = old != nullptr ? TreeToPatch(request_, *old, unreached) : Json();
  const Json& patch = request_.patch;
  if (request_.patch_type != PatchType::kJson && !patch.is_object())
    return BadInput("the patch must be an object");
  absl::StatusOr<Json> patched;
  switch (request_.patch_type) {
    case PatchType::kMerge:
      patched = MergePatch(std::move(live), patch);
      break;
    case PatchType::kStrategic:
      patched = StrategicPatch(type, std::move(live), patch);
      break;
    case PatchType::kJson:
      patched = JsonPatch(std::move(live), patch);
      break;
    case PatchType::kApply:
      patched = Applied(old, std::move(live));
      break;
  }
  RETURN_IF_ERROR(patched.status());

  absl::StatusOr<Decoded> decoded = FromTree(type, *patched);
  if (decoded.ok()) PruneDecoded(request_, *decoded);
  if (request_.patch_type == PatchType::kApply) {
    // Kubernetes answers an apply that does not fit the schema with 500, whatever the validation.
    if (!decoded.ok() || !decoded->complaints.empty()) {
      return absl::InternalError(
          Concat("failed to create typed patch object: ",
                 decoded.ok() ? Join(decoded->complaints, ", ") : MessageOf(decoded.status())));
    }
  }
  absl::Status status = decoded.ok() ? CheckKind(request_, *decoded) : decoded.status();
  if (status.ok())
    status = HeedComplaints(request_, std::move(decoded->complaints), context_.warnings());
  if (status.ok() && unreached != nullptr)
    return WithField(decoded->bytes, unreached->number, BytesAt(old->bytes, {unreached->number}));
  if (status.ok()) return std::move(decoded->bytes);
  return Invalid({resource_.group, type.name, request_.name},
                 {{"FieldValueInvalid", std::string(MessageOf(status)), "patch"}});
}

absl::StatusOr<Json> Preparation::Applied(const Object* old, Json live) {
  const TypeMeta expected = request_.type_meta();
  const Json& sent = request_.patch;
  if (sent["apiVersion"].text() != expected.api_version || sent["kind"].text() != expected.kind) {
    return BadInput("an apply to this path must have apiVersion {} and kind {}",
                    expected.api_version, expected.kind);
  }
  if (!sent["metadata"]["managedFields"].is_null())
    return BadInput("metadata.managedFields must be nil");

  std::optional<Json> trimmed;
  if (const std::string_view half = UnwritableHalf(resource_, context_.subresource());
      !half.empty() && sent.Find(half) != nullptr)
    trimmed.emplace(sent).Take(half);
  const Json& configuration = trimmed ? *trimmed : sent;
  const Cursor cursor(request_.type());
  claim_.emplace(request_.type(), configuration).is_forced = request_.force;
  // A new object may bring a status, for the kinds that are created with one.
  if (old == nullptr) return MergeConfiguration(cursor, {}, sent);

  if (request_.manager == "kubectl" && request_.subresource == nullptr)
    claim_->inherited = TakeOverFromClientSide(cursor, live, sent);
  Json applied = MergeConfiguration(cursor, std::move(live), configuration);
  PruneReleased(manager(), request_.type(), *claim_,
                Parse<metav1::ObjectMeta>(old->metadata().bytes()).managed_fields(), applied);
  return applied;
}

}  // namespace muster
