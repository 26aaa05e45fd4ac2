#include "store/access/access.h"
#include "store/base/string_map.h"
#include "store/base/text.h"
#include "store/codec/newer_fields.h"
#include "store/rules/admission/quota.h"
#include "store/rules/metadata.h"
#include "store/write/preparation.h"

namespace muster {
namespace {

// As large as a request may be, so that what has been stored can always be written again.
constexpr size_t kMaxObjectBytes = size_t{3} << 20;

Prepared PrepareOnce(const State& state, const Request& request, const RuleOptions& options,
                     WallTime now, Random& random, std::shared_ptr<Dialogue> dialogue) {
  Prepared prepared;
  prepared.dialogue = std::move(dialogue);
  Context context({state, options, now, random, request.user.get(),
                   request.subresource != nullptr ? request.subresource->name : ""},
                  prepared.reads);
  Preparation preparation(request, context, prepared);
  prepared.outcome = preparation.Run();
  for (const auto& amended : context.amendments())
    prepared.changes.push_back({EventType::kModified, amended});
  if (preparation.is_dry_run() || !prepared.outcome.ok()) prepared.changes.clear();
  StringSet said;
  std::erase_if(context.warnings(),
                [&](const std::string& each) { return !said.insert(each).second; });
  (prepared.outcome.ok() ? prepared.outcome->warnings : prepared.warnings_of_refusal) =
      std::move(context.warnings());
  return prepared;
}

}  // namespace

Prepared Prepare(const State& state, const Request& request, const RuleOptions& options,
                 WallTime now, Random& random, std::shared_ptr<Dialogue> dialogue) {
  // Seeding is slow, so only a write that meets a webhook gets a dialogue.
  if (dialogue == nullptr) {
    Prepared prepared = PrepareOnce(state, request, options, now, random, nullptr);
    if (!prepared.awaits_webhooks()) return prepared;
    dialogue = std::make_shared<Dialogue>(random.Below(UINT64_MAX), now);
  }
  Random repeated(dialogue->seed());
  return PrepareOnce(state, request, options, dialogue->now(), repeated, dialogue);
}

// NOLINTNEXTLINE(*-member-init): the arena takes its first block uninitialised.
Preparation::Preparation(const Request& request, Context& context, Prepared& prepared)
    : request_(request),
      resource_(*request.resource),
      rules_(*resource_.rules),
      context_(context),
      prepared_(prepared),
      is_dry_run_(request.dry_run),
      arena_(first_block_.data(), first_block_.size()) {}

absl::StatusOr<Outcome> Preparation::Run() {
  if (request_.verb == Verb::kCreate && request_.subresource == nullptr)
    return Create(request_.body);
  if (request_.verb == Verb::kConnect) {
    RETURN_IF_ERROR(Extend("CONNECT", "", "").status());
    return Outcome();
  }
  stored_ = context_.Get(request_.key());
  ASSIGN_OR_RETURN(shown_, Shown(stored_));
  if (shown_ != nullptr && MayHaveNewerFields(shown_->bytes))
    shown_ = std::make_shared<Object>(shown_->key, Load(shown_->bytes).SerializeAsString(),
                                      shown_->revision);
  const ObjectPtr& old = shown_;
  const bool may_create =
      request_.may_create && request_.subresource == nullptr &&
      (request_.verb == Verb::kUpdate
           ? rules_.traits().is_created_by_update
           : request_.verb == Verb::kPatch && request_.patch_type == PatchType::kApply);
  if (old == nullptr && !may_create) return NotFound(resource_.About(request_.name));
  if (request_.verb == Verb::kDelete ||
      (request_.subresource != nullptr && request_.subresource->is_action()))
    RETURN_IF_ERROR(Restrict(request_.name, nullptr));
  if (request_.verb == Verb::kDelete) {
    is_dry_run_ |= request_.deletion.dry_run;
    if (IsExtended())
      RETURN_IF_ERROR(Extend("DELETE", "", WithVersion(old->bytes, old->revision)).status());
    return Delete(*old, request_.deletion);
  }

  std::string patched;
  if (request_.verb == Verb::kPatch) {
    ASSIGN_OR_RETURN(patched, Patched(old.get()));
  }
  const std::string_view sent = request_.verb == Verb::kPatch ? patched : request_.body;
  return old != nullptr ? Update(*old, sent) : Create(WithVersion(sent, 0));
}

absl::Status Preparation::CheckAddress(std::string_view sent) const {
  const MetadataView metadata(sent);
  if (resource_.is_namespaced &&
      !IsOneOf(metadata.namespace_name(), {"", request_.namespace_name})) {
    return BadInput(
        "the namespace of the provided object does not match the namespace sent on the request");
  }
  if (!request_.name.empty() && metadata.name() != request_.name) {
    return BadInput("the name of the object ({}) does not match the name on the URL ({})",
                    metadata.name(), request_.name);
  }
  return absl::OkStatus();
}

absl::Status Preparation::CheckPreconditions(const Object& old, std::string_view uid,
                                             std::string_view version) const {
  const Subject subject = resource_.About(request_.name);
  if (!uid.empty() && uid != old.metadata().uid()) {
    return Conflict(subject, Concat("Precondition failed: UID in precondition: ", uid,
                                    ", UID in object meta: ", old.metadata().uid()));
  }
  if (!IsOneOf(version, {"", "0"}) && ParseInteger<Revision>(version) != old.revision) {
    return Conflict(subject,
                    "the object has been modified; please apply your changes to the latest version "
                    "and try again");
  }
  return absl::OkStatus();
}

// `object` is nullptr for a deletion or an action.
absl::Status Preparation::Restrict(std::string_view name, const Message* object) const {
  const std::string_view node = request_.user != nullptr ? request_.user->node() : "";
  if (node.empty()) return absl::OkStatus();
  return RestrictKubelet(node,
                         {.group = resource_.group, .resource = resource_.plural, .name = name},
                         stored_ != nullptr ? std::string_view(stored_->bytes) : "",
                         object != nullptr ? object->SerializeAsString() : "");
}

absl::Status Preparation::Validate(Message& object, Message* old) {
  std::vector<Cause> causes;
  const Path root(causes);
  const metav1::ObjectMeta& metadata = MetadataOf(object);
  ValidateMetadata(metadata, old != nullptr ? &MetadataOf(*old) : nullptr,
                   rules_.traits().check_name, root["metadata"]);
  rules_.ValidateAny(object, old, context_, root);
  if (!causes.empty())
    return Invalid({resource_.group, resource_.type->name, metadata.name()}, causes);
  if (object.ByteSizeLong() > kMaxObjectBytes)
    return ApiError(413, "RequestEntityTooLarge", "the object would be larger than 3 MiB");
  RETURN_IF_ERROR(Restrict(metadata.name(), &object));
  return rules_.ApproveAny(object, old, context_);
}

// Quota comes last, as in Kubernetes.
absl::Status Preparation::Conclude(Message& object, Message* old) {
  if (!request_.has_own_type() && IsExtended()) {
    RETURN_IF_ERROR(
        old == nullptr ? Review("CREATE", object.SerializeAsString(), "")
                       : Review("UPDATE", WithVersion(object.SerializeAsString(), shown_->revision),
                                WithVersion(shown_->bytes, shown_->revision)));
  }
  return resource_.is_namespaced
             ? ChargeQuotas(resource_, request_.namespace_name, object, old, context_)
             : absl::OkStatus();
}

void Preparation::ClearServerFields(metav1::ObjectMeta& metadata) {
  metadata.clear_self_link();
  metadata.clear_resource_version();
  metadata.clear_generation();
}

std::string Preparation::WithoutStatus(std::string_view object) const {
  return resource_.status != nullptr ? WithField(object, resource_.status->number, "")
                                     : std::string(object);
}

Message& Preparation::Load(std::string_view bytes) {
  Message& message = *rules_.prototype().New(&arena_);
  Require(message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())),
          "decoded objects parse");
  // An imported object loses them when it is written, since no rule here can honour them.
  if (MayHaveNewerFields(bytes)) message.DiscardUnknownFields();
  return message;
}

absl::StatusOr<ObjectPtr> Preparation::Record(EventType type, std::string key, std::string bytes) {
  // An object can be removed while its conversion webhook is down.
  const bool is_as_stored = type == EventType::kDeleted && LacksViews() && bytes == shown_->bytes;
  ASSIGN_OR_RETURN(bytes, is_as_stored ? std::string(stored_->bytes) : Stored(std::move(bytes)));
  auto object = std::make_shared<Object>(std::move(key), std::move(bytes),
                                         stored_ != nullptr ? stored_->revision : 0);
  prepared_.changes.push_back({type, object});
  return object;
}

}  // namespace muster
