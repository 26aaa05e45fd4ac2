#include "store/access/access.h"
#include "store/base/string_map.h"
#include "store/base/text.h"
#include "store/codec/newer_fields.h"
#include "store/codec/protobuf.h"
#include "store/rules/admission/quota.h"
#include "store/rules/metadata.h"
#include "store/state/index.h"
#include "store/value/timestamp.h"
#include "store/write/preparation.h"

namespace muster {
namespace {

// As large as a request may be, so that what has been stored can always be written again.
constexpr size_t kMaxObjectBytes = size_t{3} << 20;

void ClearServerFields(metav1::ObjectMeta& metadata) {
  metadata.clear_self_link();
  metadata.clear_resource_version();
  metadata.clear_generation();
}

void ResetServerFields(metav1::ObjectMeta& metadata, const std::string& namespace_name) {
  ClearServerFields(metadata);
  metadata.clear_uid();
  metadata.clear_creation_timestamp();
  metadata.clear_deletion_timestamp();
  metadata.clear_deletion_grace_period_seconds();
  metadata.set_namespace_(namespace_name);
}

void KeepServerFields(metav1::ObjectMeta& metadata, const metav1::ObjectMeta& old) {
  ClearServerFields(metadata);
  metadata.set_namespace_(old.namespace_());
  metadata.set_uid(old.uid());
  metadata.set_generation(old.generation());
  *metadata.mutable_creation_timestamp() = old.creation_timestamp();
  if (old.has_deletion_timestamp())
    *metadata.mutable_deletion_timestamp() = old.deletion_timestamp();
  if (old.has_deletion_grace_period_seconds() && !metadata.has_deletion_grace_period_seconds()) {
    metadata.set_deletion_grace_period_seconds(old.deletion_grace_period_seconds());
  }
}

// A writer may send entries of its own. One empty entry clears them all.
void ChooseManagedFields(ManagedFields& sent, const ManagedFields& old, bool may_replace) {
  const auto is_valid = [](const metav1::ManagedFieldsEntry& entry) {
    return IsOneOf(entry.operation(), {"Apply", "Update"}) && entry.fields_type() == "FieldsV1" &&
           !entry.api_version().empty();
  };
  if (may_replace && sent.size() == 1 && sent[0].ByteSizeLong() == 0) {
    sent.Clear();
  } else if (!may_replace || sent.empty() || !std::ranges::all_of(sent, is_valid)) {
    sent = old;
  }
}

std::string WithoutStatus(const Resource& resource, std::string_view object) {
  return resource.status != nullptr ? WithField(object, resource.status->number, "")
                                    : std::string(object);
}

std::string SpecOf(const Resource& resource, std::string_view object) {
  return WithField(WithoutStatus(resource, object), MetadataView::kField, "");
}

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

void PruneDecoded(const Request& request, Decoded& decoded) {
  const auto& prune = request.resource->traits().prune;
  if (prune && !request.has_own_type()) decoded.bytes = prune(decoded.bytes, decoded.complaints);
}

absl::Status CheckDecoded(const Request& request, Decoded& decoded,
                          std::vector<std::string>& warnings) {
  const TypeMeta expected = request.type_meta();
  if (request.resource->custom != nullptr && !request.has_own_type() &&
      request.verb != Verb::kPatch) {
    if (decoded.kind.empty()) return BadInput("Object 'Kind' is missing");
    if (decoded.kind != expected.kind)
      return Invalid(
          {request.resource->group, expected.kind, MetadataView(decoded.bytes).name()},
          {{"FieldValueInvalid",
            Concat("Invalid value: ", Quoted(decoded.kind), ": must be ", expected.kind), "kind"}});
  }
  if (!IsOneOf(decoded.kind, {"", expected.kind}) ||
      !IsOneOf(decoded.api_version, {"", expected.api_version})) {
    return BadInput("{} in version {} cannot be handled as a {} in version {}",
                    Quoted(decoded.kind), Quoted(decoded.api_version), expected.kind,
                    expected.api_version);
  }
  if (decoded.complaints.empty() || request.field_validation == FieldValidation::kIgnore)
    return absl::OkStatus();
  if (request.field_validation == FieldValidation::kStrict) {
    return BadInput("{0} in version \"{1}\" cannot be handled as a {0}: strict decoding error: {2}",
                    expected.kind, request.resource->version, Join(decoded.complaints, ", "));
  }
  std::ranges::move(decoded.complaints, std::back_inserter(warnings));
  return absl::OkStatus();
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

absl::StatusOr<Outcome> Preparation::Create(std::string_view sent) {
  RETURN_IF_ERROR(CheckAddress(sent));
  if (!IsOneOf(MetadataView(sent).resource_version(), {"", "0"})) {
    return absl::InternalError("resourceVersion should not be set on objects to be created");
  }
  Message& object =
      rules_.traits().is_created_with_status ? Load(sent) : Load(WithoutStatus(resource_, sent));
  rules_.DefaultAny(object);
  ChooseManagedFields(*MetadataOf(object).mutable_managed_fields(), {}, true);
  RETURN_IF_ERROR(TrackOwnership({}, object));
  ResetServerFields(MetadataOf(object), request_.namespace_name);
  RETURN_IF_ERROR(AdmitToNamespace(NameOrPrefix(MetadataOf(object))));
  RETURN_IF_ERROR(rules_.FurnishAny(object, context_));
  if (MeetsWebhooks()) RETURN_IF_ERROR(MutateNew(object));

  metav1::ObjectMeta& metadata = MetadataOf(object);
  metadata.set_uid(context_.random().Uid());
  SetTime(metadata.mutable_creation_timestamp(), context_.now());
  if (rules_.traits().has_generation) metadata.set_generation(1);
  GenerateName(metadata);
  RETURN_IF_ERROR(rules_.AdmitAny(object, nullptr, context_));
  RETURN_IF_ERROR(Validate(object, nullptr));
  RETURN_IF_ERROR(Conclude(object, nullptr));
  const Key key{resource_.storage_name, metadata.namespace_(), metadata.name()};
  if (context_.Get(key) != nullptr) return AlreadyExists(resource_.About(metadata.name()));
  ASSIGN_OR_RETURN(ObjectPtr added,
                   Record(EventType::kAdded, key.ToString(), object.SerializeAsString()));
  return Outcome{std::move(added), Outcome::Effect::kCreated};
}

absl::Status Preparation::MutateNew(Message& object) {
  ASSIGN_OR_RETURN(const auto mutated, Mutate("CREATE", object.SerializeAsString(), ""));
  if (!mutated) return absl::OkStatus();
  object.CopyFrom(
      Load(rules_.traits().is_created_with_status ? *mutated : WithoutStatus(resource_, *mutated)));
  rules_.DefaultAny(object);
  ResetServerFields(MetadataOf(object), request_.namespace_name);
  return rules_.FurnishAny(object, context_);
}

// A webhook can change no more than the writer could, and what it changes belongs to nobody.
absl::Status Preparation::MutateChanged(Message& object, const Object& old) {
  ASSIGN_OR_RETURN(const auto mutated,
                   Mutate("UPDATE", WithVersion(object.SerializeAsString(), old.revision),
                          WithVersion(old.bytes, old.revision)));
  if (!mutated) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::string merged, Merge(old, *mutated));
  const metav1::ObjectMeta before = MetadataOf(object);
  object.CopyFrom(Load(merged));
  rules_.DefaultAny(object);
  KeepServerFields(MetadataOf(object), before);
  *MetadataOf(object).mutable_managed_fields() = before.managed_fields();
  return absl::OkStatus();
}

void Preparation::GenerateName(metav1::ObjectMeta& metadata) {
  constexpr size_t kLongestPrefix = 58;
  constexpr int kTries = 8;
  if (!metadata.name().empty() || metadata.generate_name().empty()) return;
  for (int i = 0; i < kTries; ++i) {
    metadata.set_name(Concat(Shortened(metadata.generate_name(), kLongestPrefix),
                             context_.random().NameSuffix()));
    if (context_.Get({resource_.storage_name, metadata.namespace_(), metadata.name()}) == nullptr)
      return;
  }
}

absl::StatusOr<Outcome> Preparation::Update(const Object& old, std::string_view sent) {
  RETURN_IF_ERROR(CheckAddress(sent));
  const std::string_view version = MetadataView(sent).resource_version();
  if (version.empty() && rules_.traits().needs_version_to_update && !request_.has_own_type()) {
    return Invalid(resource_.About(request_.name),
                   {{"FieldValueInvalid", "Invalid value: 0: must be specified for an update",
                     "metadata.resourceVersion"}});
  }
  RETURN_IF_ERROR(CheckPreconditions(old, MetadataView(sent).uid(), version));
  std::string extended;
  if (request_.has_own_type() && IsExtended()) {
    const auto& view = request_.subresource->view;
    extended =
        WithField(sent, MetadataView::kField,
                  WithField(MetadataView(sent).bytes(), metav1::ObjectMeta::kNamespaceFieldNumber,
                            request_.namespace_name));
    ASSIGN_OR_RETURN(extended,
                     view ? Extend("UPDATE", extended, WithVersion(view(old), old.revision))
                          : Extend("CREATE", extended, ""));
    sent = extended;
  }
  ASSIGN_OR_RETURN(std::string bytes, Merge(old, sent));
  if (request_.subresource != nullptr && request_.subresource->is_action())
    return Act(old, std::move(bytes), sent);

  Message& object = Load(bytes);
  Message& old_object = Load(old.bytes);
  rules_.DefaultAny(object);
  const metav1::ObjectMeta& old_metadata = MetadataOf(old_object);
  KeepServerFields(MetadataOf(object), old_metadata);
  ChooseManagedFields(*MetadataOf(object).mutable_managed_fields(), old_metadata.managed_fields(),
                      request_.subresource == nullptr);
  RETURN_IF_ERROR(TrackOwnership(old.bytes, object));
  if (!request_.has_own_type() && MeetsWebhooks()) RETURN_IF_ERROR(MutateChanged(object, old));
  RETURN_IF_ERROR(rules_.AdmitAny(object, &old_object, context_));
  RETURN_IF_ERROR(Validate(object, &old_object));

  bytes = object.SerializeAsString();
  if (rules_.traits().has_generation &&
      !Equivalent(*resource_.type, SpecOf(resource_, old.bytes), SpecOf(resource_, bytes))) {
    metav1::ObjectMeta& metadata = MetadataOf(object);
    metadata.set_generation(metadata.generation() + 1);
    bytes = WithField(bytes, MetadataView::kField, metadata.SerializeAsString());
  }
  RETURN_IF_ERROR(Conclude(object, &old_object));
  if (MayVanish(object)) {
    // Watchers see the object as it was, and the writer as it asked for it.
    RETURN_IF_ERROR(Record(EventType::kDeleted, old.key, old.bytes).status());
    ASSIGN_OR_RETURN(bytes, Stored(std::move(bytes)));
    return Outcome{std::make_shared<Object>(old.key, std::move(bytes), old.revision)};
  }
  if (Equivalent(*resource_.type, old.bytes, bytes) && !LacksViews()) return Outcome{stored_};
  ASSIGN_OR_RETURN(ObjectPtr modified, Record(EventType::kModified, old.key, std::move(bytes)));
  return Outcome{std::move(modified)};
}

absl::StatusOr<Outcome> Preparation::Act(const Object& old, std::string bytes,
                                         std::string_view sent) {
  ASSIGN_OR_RETURN(
      const ObjectPtr changed,
      bytes == old.bytes ? stored_ : Record(EventType::kModified, old.key, std::move(bytes)));
  if (!request_.subresource->deletion) return Outcome{changed};
  ASSIGN_OR_RETURN(const DeleteOptions options, request_.subresource->deletion(sent));
  return Delete(*changed, options);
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

absl::Status Preparation::AdmitToNamespace(std::string_view name) {
  if (!resource_.is_namespaced) return absl::OkStatus();
  const ObjectPtr& space = context_.Get({kNamespaces, "", request_.namespace_name});
  if (space == nullptr) return NotFound({"", kNamespaces, request_.namespace_name});
  if (!space->metadata().is_terminating()) return absl::OkStatus();
  const std::string why = Concat("unable to create new content in namespace ",
                                 request_.namespace_name, " because it is being terminated");
  return Forbidden(resource_.About(name), why,
                   {{"NamespaceTerminating", why, "metadata.namespace"}});
}

// The object itself takes all but the status, and `status` takes that and the metadata.
absl::StatusOr<std::string> Preparation::Merge(const Object& old, std::string_view sent) {
  const Subresource* subresource = request_.subresource;
  if (subresource != nullptr && subresource->merge != nullptr)
    return subresource->merge(old, sent, context_);
  if (resource_.status == nullptr) return std::string(sent);
  const uint32_t status = resource_.status->number;
  if (subresource == nullptr) return WithField(sent, status, BytesAt(old.bytes, {status}));
  return WithField(WithField(old.bytes, status, BytesAt(sent, {status})), MetadataView::kField,
                   MetadataView(sent).bytes());
}

// This comes before admission, since what the server adds belongs to nobody.
absl::Status Preparation::TrackOwnership(std::string_view before, Message& object) {
  ManagedFields& entries = *MetadataOf(object).mutable_managed_fields();
  const Type& type = *resource_.type;
  const bool is_untracked = !before.empty() && entries.empty();
  if (resource_.is_internal || (is_untracked && !claim_)) return absl::OkStatus();
  const std::string after = object.SerializeAsString();
  ASSIGN_OR_RETURN(ManagedFields others, TrackOtherVersions(before, after, entries));
  if (claim_) {
    if (is_untracked)
      RecordCreation({"before-first-apply", resource_.api_version, "", context_.now()}, type,
                     WithoutStatus(resource_, before), entries);
    // Against nothing, all that is claimed has been written.
    const FieldChanges changes = before.empty() ? FieldChanges{.written = claim_->fields}
                                                : CompareObjects(type, before, after);
    RETURN_IF_ERROR(RecordApply(manager(), *claim_, changes, entries));
  } else {
    before.empty() ? RecordCreation(manager(), type, WithoutStatus(resource_, after), entries)
                   : RecordUpdate(manager(), CompareObjects(type, before, after), entries);
  }
  if (!others.empty()) JoinEntries(others, entries);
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

Manager Preparation::manager() const {
  return {request_.manager.empty() ? request_.actor.name : request_.manager, resource_.api_version,
          context_.subresource(), context_.now()};
}

}  // namespace muster
