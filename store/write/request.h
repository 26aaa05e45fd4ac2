// A write, as a client or a controller asks for it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/rules/catalog.h"
#include "store/state/event.h"

namespace muster {

// kConnect changes nothing. It asks whether a connection to a kubelet or a pod is admitted.
enum class Verb : uint8_t { kCreate, kUpdate, kPatch, kDelete, kConnect };
enum class PatchType : uint8_t { kMerge, kStrategic, kJson, kApply };
enum class FieldValidation : uint8_t { kWarn, kStrict, kIgnore };

struct Request {
  // What the body and the reply are, which a subresource may change.
  const Type& type() const { return has_own_type() ? *subresource->type : *resource->type; }
  TypeMeta type_meta() const {
    return has_own_type() ? TypeMeta{subresource->api_version, subresource->type->name}
                          : resource->type_meta();
  }
  bool has_own_type() const { return subresource != nullptr && subresource->type != nullptr; }
  Key key() const { return {resource->storage_name, namespace_name, name}; }

  Verb verb = Verb::kCreate;
  ResourcePtr resource;
  const Subresource* subresource = nullptr;
  std::string namespace_name;
  std::string name;  // Empty when an object is created.

  std::string body;  // Of a create or an update, in Muster's own encoding.
  PatchType patch_type = PatchType::kMerge;
  Json patch;  // Or the options of a connection.
  DeleteOptions deletion;

  bool dry_run = false;
  bool may_create = true;  // Whether an update or an apply may make a missing object.
  bool force = false;      // An apply takes the fields that others own.
  FieldValidation field_validation = FieldValidation::kWarn;
  std::string manager;  // For `managedFields`. If empty, the actor's name.
  Actor actor;
  std::shared_ptr<const User> user;  // None if Muster itself writes.
  Revision cause = 0;
};

struct Outcome {
  enum class Effect : uint8_t { kCreated, kKept, kRemoved };

  // What the writer is told. After a dry run its revision is the old one, if any.
  ObjectPtr object;
  Effect effect = Effect::kKept;
  std::vector<std::string> warnings;
};

// In place of an outcome, while webhooks have yet to answer.
absl::Status AwaitingWebhooks();
inline bool IsAwaitingWebhooks(const absl::Status& status) { return absl::IsCancelled(status); }

// Requests as controllers make them. An object that carries `resourceVersion` is written only
// if that is still its version.

template <typename T>
Request CreateRequest(const T& object) {
  return {.verb = Verb::kCreate,
          .resource = ResourceOf<T>().Share(),
          .namespace_name = object.metadata().namespace_(),
          .body = object.SerializeAsString()};
}

template <typename T>
Request UpdateRequest(const T& object, std::string_view subresource = {}) {
  Request request = CreateRequest(object);
  request.verb = Verb::kUpdate;
  request.name = object.metadata().name();
  request.subresource = request.resource->FindSubresource(subresource);
  return request;
}

// Addresses `object`; the caller adds what the verb needs.
Request RequestFor(Verb verb, const Object& object);

// Deletes this very object, and not a later one of the same name.
Request DeleteRequest(const Object& object, Propagation propagation = Propagation::kBackground);

}  // namespace muster
