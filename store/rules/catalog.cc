#include "store/rules/catalog.h"

#include "store/base/string_map.h"
#include "store/base/text.h"
#include "store/custom/custom_resource.h"
#include "store/rules/builtin.h"
#include "store/value/api_version.h"

namespace muster {
namespace {

std::string ValueAt(const std::vector<const Field*>& path, std::string_view object) {
  WireField found{.bytes = object};
  for (const Field* field : path) found = FindField(found.bytes, field->number);
  switch (path.back()->type->form) {
    case Form::kString:
      return std::string(found.bytes);
    case Form::kBool:
      return found.integer != 0 ? "true" : "false";
    default:
      return std::to_string(static_cast<int64_t>(found.integer));
  }
}

SelectableField CompileSelectable(const Type& root, std::string_view entry) {
  const auto [name, target] = Cut(entry, '=');
  std::vector<const Field*> path;
  for (const std::string_view step : Split(target.empty() ? name : target, '.')) {
    path.push_back((path.empty() ? root : *path.back()->type).Find(step));
    Require(path.back() != nullptr, "selectable fields are in the schema");
  }
  return {name, std::bind_front(ValueAt, std::move(path))};
}

Resource Compile(const BuiltinRow& row) {
  const Type& type = TypeOf(*row.rules.prototype().GetDescriptor());
  const Traits& traits = row.rules.traits();
  Resource resource{
      .api_version = row.api_version,
      .group = GroupOf(row.api_version),
      .version = VersionOf(row.api_version),
      .plural = row.plural,
      .storage_name = row.stored_as.empty() ? StorageName(row.api_version, row.plural)
                                            : std::string(row.stored_as),
      .is_namespaced = row.scope == BuiltinRow::kNamespaced,
      .is_internal = row.api_version == kInternalVersion,
      .short_names = Split(row.short_names, ','),
      .categories = Split(row.categories, ','),
      .type = &type,
      .rules = &row.rules,
      .status =
          traits.has_no_status_subresource || traits.is_unstored ? nullptr : type.Find("status"),
  };
  resource.Complete(row.selectable);
  return resource;
}

template <typename Range, typename Predicate>
auto* FindIf(const Range& range, Predicate predicate) {
  const auto at = std::ranges::find_if(range, predicate);
  return at != range.end() ? &*at : nullptr;
}

// Every request and every event asks, so it is a table.
const std::vector<const Resource*>& BuiltinsCalled(std::string_view plural) {
  static const StringMap<std::vector<const Resource*>> kByPlural = [] {
    StringMap<std::vector<const Resource*>> by_plural;
    for (const Resource& resource : Catalog()) by_plural[resource.plural].push_back(&resource);
    return by_plural;
  }();
  static const std::vector<const Resource*> kNone;
  const auto at = kByPlural.find(plural);
  return at != kByPlural.end() ? at->second : kNone;
}

// A ForeignKind counts only while there is no definition of its name.
const ObjectPtr& FindDefinition(const State& state, std::string_view name) {
  const ObjectPtr& definition = state.Find(Key{kDefinitions, "", name}.ToString());
  return definition != nullptr ? definition : state.Find(Key{kForeignKinds, "", name}.ToString());
}

std::vector<ObjectPtr> Definitions(const State& state) {
  std::vector<ObjectPtr> definitions = state.List(Concat(kDefinitions, "/"));
  for (const ObjectPtr& kind : state.List(Concat(kForeignKinds, "/"))) {
    if (FindDefinition(state, kind->name()) == kind) definitions.push_back(kind);
  }
  return definitions;
}

}  // namespace

std::string Resource::Show(const Object& object, Revision revision) const {
  return traits().from_stored ? WithVersion(traits().from_stored(object.bytes), revision)
                              : WithVersion(object.bytes, revision);
}

const Subresource* Resource::FindSubresource(std::string_view name) const {
  return FindIf(subresources, [&](const Subresource& each) { return each.name == name; });
}

const SelectableField* Resource::FindSelectable(std::string_view name) const {
  return FindIf(selectable, [&](const SelectableField& each) { return each.name == name; });
}

std::string Resource::Prefix(std::string_view namespace_name) const {
  return Concat(storage_name, "/", namespace_name, namespace_name.empty() ? "" : "/");
}

void Resource::Complete(std::string_view more_selectable) {
  subresources = traits().subresources;
  if (status != nullptr && FindSubresource("status") == nullptr)
    subresources.push_back({.name = "status"});
  const Type& stored_type = traits().stored_type != nullptr ? *traits().stored_type : *type;
  for (const std::string_view list :
       {std::string_view("metadata.name,metadata.namespace"), more_selectable}) {
    for (const std::string_view entry : Split(list, ','))
      selectable.push_back(CompileSelectable(stored_type, entry));
  }
}

std::span<const Resource> Catalog() {
  static const std::vector<Resource> kCatalog = [] {
    std::vector<Resource> resources;
    std::ranges::transform(BuiltinRows(), std::back_inserter(resources), Compile);
    return resources;
  }();
  return kCatalog;
}

const Resource* FindKind(std::string_view api_version, std::string_view kind) {
  return FindIf(Catalog(), [&](const Resource& each) {
    return each.type->name == kind && each.api_version == api_version;
  });
}

const Resource& ResourceOf(const Type& type) {
  const Resource* resource =
      FindIf(Catalog(), [&](const Resource& each) { return each.type == &type; });
  Require(resource != nullptr, "built-in kinds are in the catalog");
  return *resource;
}

ResourcePtr FindResource(const State& state, std::string_view api_version,
                         std::string_view plural) {
  for (const Resource* resource : BuiltinsCalled(plural)) {
    if (resource->api_version == api_version) return resource->Share();
  }
  const ObjectPtr& definition = FindDefinition(state, StorageName(api_version, plural));
  if (definition == nullptr) return nullptr;
  for (const ResourcePtr& resource : ResourcesDefinedBy(definition)) {
    if (resource->api_version == api_version) return resource;
  }
  return nullptr;
}

ResourcePtr FindKind(const State& state, std::string_view api_version, std::string_view kind) {
  if (const Resource* builtin = FindKind(api_version, kind)) return builtin->Share();
  for (const ObjectPtr& definition : Definitions(state)) {
    if (Cut(definition->name(), '.').second != GroupOf(api_version)) continue;
    for (const ResourcePtr& resource : ResourcesDefinedBy(definition)) {
      if (resource->api_version == api_version && resource->type->name == kind) return resource;
    }
  }
  return nullptr;
}

std::vector<ResourcePtr> AllResources(const State& state) {
  std::vector<ResourcePtr> all;
  std::ranges::transform(Catalog(), std::back_inserter(all), &Resource::Share);
  for (const ObjectPtr& definition : Definitions(state))
    std::ranges::move(ResourcesDefinedBy(definition), std::back_inserter(all));
  return all;
}

ResourcePtr ResourceOf(const Object& object) {
  const std::string_view storage_name = Key::Parse(object.key).resource;
  for (const Resource* resource : BuiltinsCalled(Cut(storage_name, '.').first)) {
    if (resource->storage_name == storage_name) return resource->Share();
  }
  return SchemalessResourceOf(object);
}

}  // namespace muster
