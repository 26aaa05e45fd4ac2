#include "apiserver/history/filter.h"

#include "apiserver/auth/permission.h"
#include "store/base/text.h"
#include "store/custom/custom_resource.h"

namespace muster {
namespace {

ResourcePtr Called(const std::vector<ResourcePtr>& resources, std::string_view word) {
  const auto [name, group] = Cut(word, '.');
  for (const ResourcePtr& each : resources) {
    if (!each->traits().is_unstored && IsOneOf(group, {"", each->group}) &&
        (IsOneOf(name, {each->plural, Lower(each->type->name)}) ||
         (each->custom != nullptr && name == each->custom->singular) ||
         Contains(each->short_names, name)))
      return each;
  }
  return nullptr;
}

absl::StatusOr<ResourcePtr> FindWord(std::string_view word, const Log& log, const State& present) {
  if (ResourcePtr served = Called(AllResources(present), word)) return served;
  ASSIGN_OR_RETURN(std::vector<Revision> deletions, log.DeletionsUnder(Concat(kDefinitions, "/")));
  std::ranges::sort(deletions, std::greater());
  for (const Revision revision : deletions) {
    ASSIGN_OR_RETURN(const std::optional<Event> deletion, log.Read(revision));
    if (!deletion) continue;
    if (ResourcePtr gone = Called(ResourcesDefinedBy(deletion->object), word)) return gone;
  }
  return BadInput("the server doesn't have a resource type {}", Quoted(word));
}

}  // namespace

absl::StatusOr<ObjectFilter> ObjectFilter::Of(const Url& url, const Log& log,
                                              const State& present) {
  ObjectFilter filter{.namespace_name = std::string(url.Get("namespace")),
                      .name = std::string(url.Get("name"))};
  ASSIGN_OR_RETURN(filter.labels, Selector::ParseLabels(url.Get("labelSelector")));
  if (url.Get("kind").empty()) return filter;
  ASSIGN_OR_RETURN(filter.resource, FindWord(Lower(url.Get("kind")), log, present));
  if (!filter.resource->is_namespaced) filter.namespace_name.clear();
  return filter;
}

absl::Status ObjectFilter::Authorize(const State& present, const User& user,
                                     std::string_view verb) const {
  return AuthorizeObjects(present, user, verb, resource.get(), namespace_name, name);
}

bool ObjectFilter::Accepts(const Object& object) const {
  const Key key = Key::Parse(object.key);
  return AcceptsKind(key.resource) && IsOneOf(namespace_name, {"", key.namespace_name}) &&
         IsOneOf(name, {"", key.name}) &&
         labels.MatchesWith([&](std::string_view label) { return object.metadata().Label(label); });
}

}  // namespace muster
