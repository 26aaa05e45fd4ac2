// The kinds that Muster serves: those that are built in, and those that a state defines.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "store/codec/to_json.h"
#include "store/rules/rules.h"

namespace muster {

struct CustomFacts;
struct Resource;
using ResourcePtr = std::shared_ptr<const Resource>;

// A field that a list or a watch can select by.
struct SelectableField {
  std::string_view name;
  std::function<std::string(std::string_view stored_object)> value_in;
};

struct Resource {
  TypeMeta type_meta() const { return {api_version, type->name}; }
  const Traits& traits() const { return rules->traits(); }
  Subject About(std::string_view name) const { return {group, plural, name}; }

  // A built-in resource lasts for ever, and a custom one as long as any such pointer.
  ResourcePtr Share() const { return {owner.lock(), this}; }

  // A stored object as this resource's clients see it, with `revision` as its version.
  std::string Show(const Object& object, Revision revision) const;
  std::string Show(const Object& object) const { return Show(object, object.revision); }

  // These return nullptr if there is no such thing.
  const Subresource* FindSubresource(std::string_view name) const;
  const SelectableField* FindSelectable(std::string_view name) const;

  // What all keys in the namespace start with, or all keys of the resource if none is given.
  std::string Prefix(std::string_view namespace_name = {}) const;

  // Adds the subresources and selectable fields that follow from the other members, and
  // `more_selectable`, which is as in BuiltinRow.
  void Complete(std::string_view more_selectable = {});

  std::string_view api_version;
  std::string_view group;
  std::string_view version;
  std::string_view plural;
  std::string storage_name;  // The first part of a Key.
  bool is_namespaced = false;
  bool is_internal = false;  // In the log, but not in the Kubernetes API.
  std::vector<std::string_view> short_names;
  std::vector<std::string_view> categories;
  const Type* type = nullptr;
  const Rules* rules = nullptr;
  const Field* status = nullptr;  // If it is written apart from the rest.
  std::vector<Subresource> subresources;
  std::vector<SelectableField> selectable;
  const CustomFacts* custom = nullptr;
  std::weak_ptr<const void> owner;
};

// The built-in resources.
std::span<const Resource> Catalog();
const Resource* FindKind(std::string_view api_version, std::string_view kind);
const Resource& ResourceOf(const Type& type);

// These know the custom ones too. The first two return nullptr if there is no such resource.
ResourcePtr FindResource(const State& state, std::string_view api_version, std::string_view plural);
ResourcePtr FindKind(const State& state, std::string_view api_version, std::string_view kind);
std::vector<ResourcePtr> AllResources(const State& state);

// The resource as which the object is stored.
ResourcePtr ResourceOf(const Object& object);

template <typename T>
const Resource& ResourceOf() {
  static const Resource& resource = ResourceOf(TypeOf<T>());
  return resource;
}

template <typename T>
Key KeyOf(std::string_view namespace_name, std::string_view name) {
  return {ResourceOf<T>().storage_name, namespace_name, name};
}

}  // namespace muster
