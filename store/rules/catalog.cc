#include "store/rules/catalog.h"

#include "store/base/text.h"
#include "store/rules/builtin.h"

namespace muster {
namespace {

SelectableField CompileSelectable(const Type& root, std::string_view entry) {
  const auto [name, target] = Cut(entry, '=');
  SelectableField selectable{.name = name};
  const Type* type = &root;
  for (const std::string_view step : Split(target.empty() ? name : target, '.')) {
    const Field* field = type->Find(step);
    Require(field != nullptr, "selectable fields are in the schema");
    selectable.path.push_back(field);
    type = field->type;
  }
  return selectable;
}

Resource Compile(const BuiltinRow& row) {
  const auto [group, version] = Has(row.api_version, "/")
                                    ? Cut(row.api_version, '/')
                                    : std::pair(std::string_view(), row.api_version);
  const Type& type = TypeOf(*row.rules.prototype().GetDescriptor());
  Resource resource{
      .api_version = row.api_version,
      .group = group,
      .version = version,
      .plural = row.plural,
      .storage_name = row.stored_as.empty() ? Concat(row.plural, group.empty() ? "" : ".", group)
                                            : std::string(row.stored_as),
      .is_namespaced = row.scope == BuiltinRow::kNamespaced,
      .is_internal = row.api_version == kInternalVersion,
      .short_names = Split(row.short_names, ','),
      .categories = Split(row.categories, ','),
      .type = &type,
      .rules = &row.rules,
      .status = row.rules.traits().has_no_status_subresource ? nullptr : type.Find("status"),
      .subresources = row.rules.traits().subresources,
  };
  if (resource.status != nullptr) resource.subresources.push_back({.name = "status"});
  const Type& stored_type =
      row.rules.traits().stored_type != nullptr ? *row.rules.traits().stored_type : type;
  for (const std::string_view list :
       {std::string_view("metadata.name,metadata.namespace"), row.selectable}) {
    for (const std::string_view entry : Split(list, ','))
      resource.selectable.push_back(CompileSelectable(stored_type, entry));
  }
  return resource;
}

template <typename Range, typename Predicate>
auto* FindIf(const Range& range, Predicate predicate) {
  const auto at = std::ranges::find_if(range, predicate);
  return at != range.end() ? &*at : nullptr;
}

const Resource& Known(const Resource* resource) {
  Require(resource != nullptr, "stored kinds are in the catalog");
  return *resource;
}

}  // namespace

std::string SelectableField::ValueIn(std::string_view object) const {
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

std::string Resource::Show(const Object& object, Revision revision) const {
  return WithVersion(
      traits().from_stored ? traits().from_stored(object.bytes) : std::string_view(object.bytes),
      revision);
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

std::span<const Resource> Catalog() {
  static const std::vector<Resource> kCatalog = [] {
    std::vector<Resource> resources;
    std::ranges::transform(BuiltinRows(), std::back_inserter(resources), Compile);
    return resources;
  }();
  return kCatalog;
}

const Resource* FindResource(std::string_view api_version, std::string_view plural) {
  return FindIf(Catalog(), [&](const Resource& each) {
    return each.plural == plural && each.api_version == api_version;
  });
}

const Resource* FindKind(std::string_view api_version, std::string_view kind) {
  return FindIf(Catalog(), [&](const Resource& each) {
    return each.type->name == kind && each.api_version == api_version;
  });
}

const Resource& ResourceOf(const Type& type) {
  return Known(FindIf(Catalog(), [&](const Resource& each) { return each.type == &type; }));
}

const Resource& ResourceOf(const Object& object) {
  return Known(
      FindIf(Catalog(), [&](const Resource& each) { return object.Is(each.storage_name); }));
}

}  // namespace muster
