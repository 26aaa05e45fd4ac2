// The steps of Prepare for a new object.
#include "store/base/text.h"
#include "store/rules/metadata.h"
#include "store/state/index.h"
#include "store/value/timestamp.h"
#include "store/write/preparation.h"

namespace muster {

absl::StatusOr<Outcome> Preparation::Create(std::string_view sent) {
  RETURN_IF_ERROR(CheckAddress(sent));
  if (!IsOneOf(MetadataView(sent).resource_version(), {"", "0"})) {
    return absl::InternalError("resourceVersion should not be set on objects to be created");
  }
  Message& object = rules_.traits().is_created_with_status ? Load(sent) : Load(WithoutStatus(sent));
  rules_.DefaultAny(object);
  ChooseManagedFields(*MetadataOf(object).mutable_managed_fields(), {}, true);
  RETURN_IF_ERROR(TrackOwnership({}, object));
  ResetServerFields(MetadataOf(object));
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
      Load(rules_.traits().is_created_with_status ? *mutated : WithoutStatus(*mutated)));
  rules_.DefaultAny(object);
  ResetServerFields(MetadataOf(object));
  return rules_.FurnishAny(object, context_);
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

void Preparation::ResetServerFields(metav1::ObjectMeta& metadata) const {
  ClearServerFields(metadata);
  metadata.clear_uid();
  metadata.clear_creation_timestamp();
  metadata.clear_deletion_timestamp();
  metadata.clear_deletion_grace_period_seconds();
  metadata.set_namespace_(request_.namespace_name);
}

}  // namespace muster
