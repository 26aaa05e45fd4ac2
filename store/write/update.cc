// The steps of Prepare for a change to an object.
#include "store/codec/protobuf.h"
#include "store/rules/metadata.h"
#include "store/write/preparation.h"

namespace muster {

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
    extended = WithInnerField(sent, MetadataView::kField, metav1::ObjectMeta::kNamespaceFieldNumber,
                              request_.namespace_name);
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
  const auto spec_of = [&](std::string_view whole) {
    return WithField(WithoutStatus(whole), MetadataView::kField, "");
  };
  if (rules_.traits().has_generation &&
      !Equivalent(*resource_.type, spec_of(old.bytes), spec_of(bytes))) {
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

void Preparation::KeepServerFields(metav1::ObjectMeta& metadata, const metav1::ObjectMeta& old) {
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

}  // namespace muster
