#include "apiserver/discovery/discovery.h"

#include <re2/re2.h>

#include <map>
#include <set>

#include "apiserver/metering/resources.h"
#include "apiserver/proxy/passage.h"
#include "apiserver/rest/format.h"
#include "store/base/text.h"
#include "store/custom/custom_resource.h"
#include "store/extend/api_services.h"

namespace muster {
namespace {

using Resources = std::vector<ResourcePtr>;

Json Words(std::string_view list) { return Json::List(Split(list, ',')); }

Json Version() {
  return Json::Object({{"major", "1"},
                       {"minor", "34"},
                       {"gitVersion", "v1.34.3+muster-" MUSTER_VERSION},
                       {"gitCommit", ""},
                       {"gitTreeState", ""},
                       {"buildDate", ""},
                       {"goVersion", ""},
                       {"compiler", "c++"},
                       {"platform", MUSTER_PLATFORM}});
}

std::string VerbsOf(const Resource& resource) {
  if (resource.traits().is_unstored) return "create";
  if (IsMetered(resource)) return "get,list";
  return Concat("create,delete,",
                resource.traits().has_no_collection_delete ? "" : "deletecollection,",
                "get,list,patch,update,watch");
}

Json Describe(const Resource& resource) {
  Json entry =
      Json::Object({{"name", resource.plural},
                    {"singularName", resource.custom != nullptr ? resource.custom->singular
                                                                : Lower(resource.type->name)},
                    {"namespaced", resource.is_namespaced},
                    {"kind", resource.type->name},
                    {"verbs", Words(VerbsOf(resource))}});
  if (!resource.short_names.empty()) entry.Slot("shortNames") = Json::List(resource.short_names);
  if (!resource.categories.empty()) entry.Slot("categories") = Json::List(resource.categories);
  return entry;
}

Json Describe(const Resource& resource, const Subresource& subresource) {
  Json entry = Json::Object(
      {{"name", Concat(resource.plural, "/", subresource.name)},
       {"singularName", ""},
       {"namespaced", resource.is_namespaced},
       {"kind", (subresource.type != nullptr ? subresource.type : resource.type)->name},
       {"verbs", Words(subresource.is_action()      ? "create"
                       : subresource.is_update_only ? "update"
                                                    : "get,patch,update")}});
  if (Has(subresource.api_version, "/")) {
    entry.Slot("group") = Cut(subresource.api_version, '/').first;
    entry.Slot("version") = Cut(subresource.api_version, '/').second;
  }
  return entry;
}

Json Describe(const Passage& passage) {
  return Json::Object({{"name", Concat(passage.resource, "/", passage.subresource)},
                       {"singularName", ""},
                       {"namespaced", passage.is_namespaced()},
                       {"kind", passage.kind},
                       {"verbs", Words(passage.verbs)}});
}

std::optional<Json> ResourceList(std::string_view api_version, const Resources& resources) {
  Json::Array entries;
  for (const ResourcePtr& resource : resources) {
    if (resource->api_version != api_version) continue;
    entries.push_back(Describe(*resource));
    for (const Subresource& subresource : resource->subresources)
      entries.push_back(Describe(*resource, subresource));
  }
  if (api_version == "v1") {
    for (const Passage& passage : kPassages) entries.push_back(Describe(passage));
  }
  if (entries.empty()) return std::nullopt;
  std::ranges::sort(entries, {}, [](const Json& entry) { return entry["name"].text(); });
  return Json::Object({{"kind", "APIResourceList"},
                       {"apiVersion", "v1"},
                       {"groupVersion", api_version},
                       {"resources", std::move(entries)}});
}

// Sorts stable versions first, then beta, then alpha, the highest first; and then any other name.
auto Precedence(std::string_view version) {
  static const RE2 kPattern(R"(v(\d{1,9})(?:(alpha|beta)(\d{1,9}))?)");
  int major = 0;
  std::string stage;
  std::string minor;
  const bool is_regular = RE2::FullMatch(std::string(version), kPattern, &major, &stage, &minor);
  const int rank = !is_regular ? 3 : stage == "alpha" ? 2 : stage == "beta" ? 1 : 0;
  return std::tuple(rank, -major, -ParseInteger<int>(minor).value_or(0), version);
}

Json::Array Groups(const Resources& resources, const std::vector<Delegation>& delegations) {
  // In the catalog's order, since clients give a name that two groups have to the first.
  std::vector<std::string_view> names;
  std::map<std::string_view, std::set<decltype(Precedence(""))>> versions;
  const auto add = [&](std::string_view group, std::string_view version) {
    if (group.empty()) return;
    if (!versions.contains(group)) names.push_back(group);
    versions[group].insert(Precedence(version));
  };
  for (const ResourcePtr& resource : resources) add(resource->group, resource->version);
  for (const Delegation& each : delegations)
    add(each.service.spec().group(), each.service.spec().version());
  Json::Array groups;
  for (const std::string_view name : names) {
    Json::Array entries;
    for (const auto& [rank, major, minor, version] : versions[name])
      entries.push_back(
          Json::Object({{"groupVersion", Concat(name, "/", version)}, {"version", version}}));
    groups.push_back(
        Json::Object({{"name", name}, {"versions", entries}, {"preferredVersion", entries[0]}}));
  }
  return groups;
}

std::optional<Json> Document(const State& state, std::string_view path) {
  if (path == "/version") return Version();
  if (path == "/api")
    return Json::Object({{"kind", "APIVersions"},
                         {"versions", Words("v1")},
                         {"serverAddressByClientCIDRs", Json::Array()}});
  Resources resources = AllResources(state);
  std::erase_if(resources, [](const ResourcePtr& resource) { return resource->is_internal; });
  std::ranges::transform(MeteredResources(), std::back_inserter(resources), &Resource::Share);
  if (path == "/api/v1") return ResourceList("v1", resources);
  if (path == "/apis")
    return Json::Object({{"kind", "APIGroupList"},
                         {"apiVersion", "v1"},
                         {"groups", Groups(resources, Delegation::All(state))}});
  if (!ConsumePrefix(path, "/apis/")) return std::nullopt;
  if (Has(path, "/")) return ResourceList(path, resources);
  for (Json& group : Groups(resources, Delegation::All(state))) {
    if (group["name"].text() != path) continue;
    group.Slot("kind") = "APIGroup";
    group.Slot("apiVersion") = "v1";
    return std::move(group);
  }
  return std::nullopt;
}

}  // namespace

std::optional<HttpResponse> Discover(const State& state, std::string_view path) {
  const std::optional<Json> document = Document(state, path);
  return document ? std::optional(JsonResponse(*document)) : std::nullopt;
}

// The server listens only once it is ready, and ends rather than run on unwell.
std::optional<HttpResponse> Health(const Url& url) {
  if (url.segments().empty() || !IsOneOf(url.segments()[0], {"healthz", "livez", "readyz"}))
    return std::nullopt;
  return HttpResponse{.content_type = "text/plain; charset=utf-8", .body = "ok"};
}

}  // namespace muster
