#include "apiserver/rest/writes.h"

#include "apiserver/rest/selection.h"
#include "store/base/text.h"
#include "store/codec/json_text.h"
#include "store/codec/protobuf.h"
#include "store/codec/yaml.h"
#include "store/extend/conversion.h"
#include "store/log/redaction.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/schema/proto/meta_v1.pb.h"
#include "store/write/decoded.h"

namespace muster {
namespace {

constexpr size_t kLongestManager = 128;

std::string MediaTypeOf(const HttpRequest& http) {
  return Lower(Trim(Cut(http.Header("content-type"), ';').first));
}

absl::Status UnsupportedMediaType(std::string_view accepted) {
  return ApiError(
      415, "UnsupportedMediaType",
      Concat("the body of the request was in an unknown format - accepted media types include: ",
             accepted));
}

absl::StatusOr<Decoded> DecodeBody(const Type& type, const HttpRequest& http) {
  const std::string media_type = MediaTypeOf(http);
  if (IsOneOf(media_type, {kJsonType, ""})) return FromJson(type, http.body);
  if (media_type == kProtobufType) return FromProtobuf(type, http.body);
  if (media_type != kYamlType)
    return UnsupportedMediaType(Concat(kJsonType, ", ", kYamlType, ", ", kProtobufType));
  std::vector<std::string> complaints;
  ASSIGN_OR_RETURN(const Json tree, ParseDocument(http.body, &complaints));
  ASSIGN_OR_RETURN(Decoded decoded, FromTree(type, tree));
  decoded.complaints.insert(decoded.complaints.end(), complaints.begin(), complaints.end());
  return decoded;
}

absl::Status ReadPatch(const HttpRequest& http, Request& request,
                       std::vector<std::string>& warnings) {
  constexpr auto kTypes = std::to_array<std::string_view>(
      {// In the order of PatchType.
       "application/merge-patch+json", "application/strategic-merge-patch+json",
       "application/json-patch+json", "application/apply-patch+yaml"});
  const auto* type = std::ranges::find(kTypes, MediaTypeOf(http));
  if (type == kTypes.end()) return UnsupportedMediaType(Join(kTypes, ", "));
  request.patch_type = static_cast<PatchType>(type - kTypes.begin());
  std::vector<std::string> complaints;
  ASSIGN_OR_RETURN(request.patch, request.patch_type == PatchType::kApply
                                      ? ParseDocument(http.body, &complaints)
                                      : ParseJson(http.body));
  return HeedComplaints(request, std::move(complaints), warnings);
}

// They come in the body or, if there is none, in the query.
absl::StatusOr<metav1::DeleteOptions> ReadDeleteOptions(const Call& call) {
  if (!call.http.body.empty()) {
    ASSIGN_OR_RETURN(const Decoded decoded, DecodeBody(TypeOf<metav1::DeleteOptions>(), call.http));
    return Parse<metav1::DeleteOptions>(decoded.bytes);
  }
  metav1::DeleteOptions options;
  ASSIGN_OR_RETURN(const auto grace, call.url.Integer("gracePeriodSeconds"));
  if (grace) options.set_grace_period_seconds(*grace);
  if (call.url.Has("propagationPolicy"))
    options.set_propagation_policy(std::string(call.url.Get("propagationPolicy")));
  if (call.url.Has("orphanDependents"))
    options.set_orphan_dependents(call.url.Flag("orphanDependents"));
  return options;
}

void SetOptions(const Call& call, Request& request, const Path& at) {
  const Url& url = call.url;
  if (url.Has("dryRun")) request.dry_run = at["dryRun"].OneOf(url.Get("dryRun"), {"All"});
  const std::string_view validation = url.Get("fieldValidation");
  at["fieldValidation"].OneOf(validation, {"", "Ignore", "Strict", "Warn"});
  request.field_validation = validation == "Strict"   ? FieldValidation::kStrict
                             : validation == "Ignore" ? FieldValidation::kIgnore
                                                      : FieldValidation::kWarn;
  request.force = url.Flag("force");
  request.manager = url.Get("fieldManager");
  if (request.manager.size() > kLongestManager) at["fieldManager"].TooLong(kLongestManager);
  if (Printable(request.manager) != request.manager)
    at["fieldManager"].Invalid(request.manager, "must be printable");
  if (request.manager.empty())
    request.manager =
        ValidUtf8(Cut(call.http.Header("user-agent"), '/').first.substr(0, kLongestManager));
}

metav1::Status Success() {
  metav1::Status status;
  status.set_status("Success");
  return status;
}

HttpResponse OutcomeResponse(Format format, const Request& request, const Outcome& outcome) {
  if (request.subresource != nullptr && request.subresource->is_action()) {
    metav1::Status status = Success();
    status.set_code(201);
    return StatusResponse(201, format, status);
  }
  const Resource& resource = *request.resource;
  if (outcome.effect == Outcome::Effect::kRemoved && !resource.traits().delete_returns_object) {
    metav1::Status status = Success();
    metav1::StatusDetails& details = *status.mutable_details();
    details.set_name(request.name);
    details.set_group(std::string(resource.group));
    details.set_kind(std::string(resource.plural));
    details.set_uid(std::string(outcome.object->metadata().uid()));
    return StatusResponse(200, format, status);
  }
  return ReadResponse(outcome.effect == Outcome::Effect::kCreated ? 201 : 200, format, resource,
                      request.subresource, *outcome.object);
}

void AddWarnings(const std::vector<std::string>& warnings, HttpResponse& response) {
  for (const std::string& warning : warnings) response.headers.push_back(WarningHeader(warning));
}

}  // namespace

absl::StatusOr<Request> ReadWriteRequest(const Call& call, Verb verb,
                                         std::vector<std::string>& warnings) {
  const Target& target = call.target;
  Request request{.verb = verb,
                  .resource = target.resource,
                  .subresource = target.subresource,
                  .namespace_name = target.namespace_name,
                  .name = target.name,
                  .actor = {call.http.user->name},
                  .user = call.http.user};
  std::vector<Cause> causes;
  const Path at(causes);
  SetOptions(call, request, at);
  if (verb == Verb::kDelete) {
    ASSIGN_OR_RETURN(const metav1::DeleteOptions options, ReadDeleteOptions(call));
    request.deletion = DeleteOptions::Read(options, at);
  } else if (verb == Verb::kPatch) {
    RETURN_IF_ERROR(ReadPatch(call.http, request, warnings));
    if (request.patch_type == PatchType::kApply) {
      if (call.url.Get("fieldManager").empty())
        at["fieldManager"].Required("is required for apply patch");
    } else if (call.url.Has("force")) {
      at["force"].Forbidden("may not be specified for non-apply patch");
    }
  } else {
    ASSIGN_OR_RETURN(Decoded decoded, DecodeBody(request.type(), call.http));
    PruneDecoded(request, decoded);
    RETURN_IF_ERROR(CheckKind(request, decoded));
    RETURN_IF_ERROR(HeedComplaints(request, std::move(decoded.complaints), warnings));
    request.body = std::move(decoded.bytes);
  }
  if (&request.type() == &TypeOf<corev1::Binding>() && request.subresource == nullptr) {
    // `bindings` is the older spelling of the pods' subresource.
    request.resource = ResourceOf<corev1::Pod>().Share();
    request.subresource = request.resource->FindSubresource("binding");
    request.name = MetadataView(request.body).name();
  }
  if (causes.empty()) return request;
  constexpr auto kOptionKinds = std::to_array<std::string_view>(
      {"CreateOptions", "UpdateOptions", "PatchOptions", "DeleteOptions"});
  return Invalid({"meta.k8s.io", kOptionKinds.at(static_cast<size_t>(verb)), ""}, causes);
}

HttpResponse WriteResponse(Format format, const PendingWrite& write,
                           const std::vector<std::string>& warnings) {
  const absl::StatusOr<Outcome>& outcome = write.prepared.outcome;
  HttpResponse response = outcome.ok() ? OutcomeResponse(format, write.request, *outcome)
                                       : ErrorResponse(outcome.status(), format);
  AddWarnings(warnings, response);
  AddWarnings(outcome.ok() ? outcome->warnings : write.prepared.warnings_of_refusal, response);
  return response;
}

HttpResponse ReadResponse(int status, Format format, const Resource& resource,
                          const Subresource* subresource, const Object& object) {
  if (subresource == nullptr || subresource->view == nullptr)
    return ObjectResponse(status, format, resource, object);
  return MessageResponse(status, format, *subresource->type,
                         {subresource->api_version, subresource->type->name},
                         WithVersion(subresource->view(object), object.revision));
}

absl::StatusOr<HttpResponse> GetObject(const State& state, const Call& call) {
  const Target& target = call.target;
  ASSIGN_OR_RETURN(const auto revision, call.url.Integer("resourceVersion"));
  RETURN_IF_ERROR(CheckReached(revision.value_or(0), state.revision()));
  const ObjectPtr& object =
      state.Find(Key{target.resource->storage_name, target.namespace_name, target.name}.ToString());
  if (object == nullptr) return NotFound(target.resource->About(target.name));
  if (call.withholds_redacted && IsRedactedSecret(*object)) return WithheldSecret(target.name);
  RETURN_IF_ERROR(CheckHasView(*target.resource, *object));
  return ReadResponse(200, call.format, *target.resource, target.subresource, *object);
}

absl::StatusOr<HttpResponse> DeleteCollection(const Call& call, Store& store) {
  constexpr size_t kWritesAtOnce = 512;
  std::vector<std::string> warnings;
  ASSIGN_OR_RETURN(Request request, ReadWriteRequest(call, Verb::kDelete, warnings));
  ASSIGN_OR_RETURN(const Selection selection, Selection::Of(call));
  const State state = store.Snapshot();
  std::vector<ObjectPtr> items;
  selection.Scan(state, {}, [&](const ObjectPtr& object) {
    items.push_back(object);
    return true;
  });
  for (size_t next = 0; next < items.size();) {
    std::vector<Request> requests;
    for (; next < items.size() && requests.size() < kWritesAtOnce; ++next) {
      request.name = items[next]->name();
      requests.push_back(request);
    }
    for (const absl::StatusOr<Outcome>& outcome : store.WriteAll(std::move(requests))) {
      if (!absl::IsNotFound(outcome.status())) RETURN_IF_ERROR(outcome.status());
      if (outcome.ok() && warnings.empty()) warnings = outcome->warnings;
    }
  }
  metav1::ListMeta metadata;
  metadata.set_resource_version(std::to_string(state.revision()));
  HttpResponse response =
      ListResponse(call.format, selection.resource(), metadata, std::move(items));
  AddWarnings(warnings, response);
  return response;
}

}  // namespace muster
