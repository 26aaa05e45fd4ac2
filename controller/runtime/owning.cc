#include "controller/runtime/owning.h"

#include "store/codec/protobuf.h"
#include "store/state/index.h"
#include "store/value/entries.h"

namespace muster {
namespace {

template <typename Edit>
Request EditMetadata(const Object& object, Edit edit) {
  auto metadata = Parse<metav1::ObjectMeta>(object.metadata().bytes());
  metadata.set_resource_version(std::to_string(object.revision));
  edit(metadata);
  Request request = RequestFor(Verb::kUpdate, object);
  request.body =
      WithField(request.resource->Show(object), MetadataView::kField, metadata.SerializeAsString());
  return request;
}

}  // namespace

std::vector<metav1::OwnerReference> OwnersOf(const Object& object) {
  std::vector<metav1::OwnerReference> owners;
  for (const WireField& field : WireFields(object.metadata().bytes())) {
    if (field.number == metav1::ObjectMeta::kOwnerReferencesFieldNumber)
      owners.push_back(Parse<metav1::OwnerReference>(field.bytes));
  }
  return owners;
}

std::optional<metav1::OwnerReference> ControllerOf(const Object& object) {
  for (metav1::OwnerReference& owner : OwnersOf(object)) {
    if (owner.controller()) return std::move(owner);
  }
  return std::nullopt;
}

std::optional<std::string> OwnerKey(const State& state, const Object& dependent,
                                    const metav1::OwnerReference& owner) {
  const ResourcePtr resource = FindKind(state, owner.api_version(), owner.kind());
  const std::string_view namespace_name = Key::Parse(dependent.key).namespace_name;
  if (resource == nullptr || (resource->is_namespaced && namespace_name.empty()))
    return std::nullopt;
  return Key{resource->storage_name, resource->is_namespaced ? namespace_name : "", owner.name()}
      .ToString();
}

metav1::OwnerReference ControlledBy(const Object& owner) {
  const ResourcePtr resource = ResourceOf(owner);
  metav1::OwnerReference reference;
  reference.set_api_version(std::string(resource->api_version));
  reference.set_kind(resource->type->name);
  reference.set_name(std::string(owner.name()));
  reference.set_uid(std::string(owner.metadata().uid()));
  reference.set_controller(true);
  reference.set_block_owner_deletion(true);
  return reference;
}

Request AddOwner(const Object& object, const metav1::OwnerReference& owner) {
  return EditMetadata(object, [&](metav1::ObjectMeta& metadata) {
    EraseIf(metadata.mutable_owner_references(),
            [&](const auto& each) { return each.uid() == owner.uid(); });
    *metadata.add_owner_references() = owner;
  });
}

Request RemoveOwners(const Object& object, const std::vector<std::string>& uids) {
  return EditMetadata(object, [&](metav1::ObjectMeta& metadata) {
    EraseIf(metadata.mutable_owner_references(),
            [&](const auto& each) { return Contains(uids, each.uid()); });
  });
}

Request RemoveFinalizer(const Object& object, std::string_view finalizer) {
  return EditMetadata(object, [&](metav1::ObjectMeta& metadata) {
    EraseIf(metadata.mutable_finalizers(),
            [&](const std::string& each) { return each == finalizer; });
  });
}

size_t DeleteAll(const State& state, std::string_view prefix, Plan& plan) {
  constexpr size_t kMostAtOnce = 5000;
  size_t found = 0;
  state.Scan(prefix, {}, [&](const ObjectPtr& object) {
    ++found;
    if (!object->metadata().is_terminating()) plan.writes.push_back(DeleteRequest(*object));
    return plan.writes.size() < kMostAtOnce;
  });
  plan.rest += std::chrono::microseconds(found);
  return found;
}

}  // namespace muster
