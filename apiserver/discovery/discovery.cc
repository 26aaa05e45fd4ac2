#include "apiserver/discovery/discovery.h"

#include <absl/container/btree_map.h>

#include "apiserver/rest/format.h"
#include "store/base/string_map.h"
#include "store/base/text.h"

namespace muster {
namespace {

using Resources = std::vector<const Resource*>;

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

Json Describe(const Resource& resource) {
  const bool has_collection_delete = resource.plural != "namespaces";
  Json entry = Json::Object(
      {{"name", resource.plural},
       {"singularName", Lower(resource.type->name)},
       {"namespaced", resource.is_namespaced},
       {"kind", resource.type->name},
       {"verbs", Words(Concat("create,delete,", has_collection_delete ? "deletecollection," : "",
                              "get,list,patch,update,watch"))}});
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

Json ResourceList(std::string_view api_version, const Resources& resources) {
  Json::Array entries;
  for (const Resource* resource : resources) {
    entries.push_back(Describe(*resource));
    for (const Subresource& subresource : resource->subresources)
      entries.push_back(Describe(*resource, subresource));
  }
  std::ranges::sort(entries, {}, [](const Json& entry) { return entry["name"].text(); });
  return Json::Object({{"kind", "APIResourceList"},
                       {"apiVersion", "v1"},
                       {"groupVersion", api_version},
                       {"resources", std::move(entries)}});
}

Json Group(const Resource& member) {
  const Json version =
      Json::Object({{"groupVersion", member.api_version}, {"version", member.version}});
  return Json::Object({{"name", member.group},
                       {"versions", Json::Array(1, version)},
                       {"preferredVersion", version}});
}

// It has no schemas: it tells kubectl that the server validates fields, which is all apply needs.
Json OpenApi(std::string_view root, const Resources& resources) {
  const Json parameter = Json::Object({{"name", "fieldValidation"},
                                       {"in", "query"},
                                       {"schema", Json::Object({{"type", "string"}})}});
  Json paths;
  for (const Resource* resource : resources) {
    paths
        .Slot(Concat(root, resource->is_namespaced ? "/namespaces/{namespace}/" : "/",
                     resource->plural, "/{name}"))
        .Slot("patch") = Json::Object({
        {"parameters", Json::Array(1, parameter)},
        {"x-kubernetes-action", "patch"},
        {"x-kubernetes-group-version-kind", Json::Object({{"group", resource->group},
                                                          {"version", resource->version},
                                                          {"kind", resource->type->name}})},
    });
  }
  return Json::Object({{"openapi", "3.0.0"},
                       {"info", Json::Object({{"title", "Muster"}, {"version", MUSTER_VERSION}})},
                       {"paths", std::move(paths)}});
}

StringMap<Json> Documents() {
  absl::btree_map<std::string_view, Resources> by_version;
  for (const Resource& resource : Catalog()) {
    if (!resource.is_internal) by_version[resource.api_version].push_back(&resource);
  }
  StringMap<Json> documents;
  Json::Array groups;
  for (const auto& [api_version, resources] : by_version) {
    const Resource& first = *resources.front();
    const std::string root = Concat(first.group.empty() ? "/api/" : "/apis/", api_version);
    documents[root] = ResourceList(api_version, resources);
    documents["/openapi/v3" + root] = OpenApi(root, resources);
    documents["/openapi/v3"].Slot("paths").Slot(root.substr(1)).Slot("serverRelativeURL") =
        "/openapi/v3" + root;
    if (first.group.empty()) continue;
    Json& group = documents[Concat("/apis/", first.group)] = groups.emplace_back(Group(first));
    group.Slot("kind") = "APIGroup";
    group.Slot("apiVersion") = "v1";
  }
  documents["/api"] = Json::Object({{"kind", "APIVersions"},
                                    {"versions", Words("v1")},
                                    {"serverAddressByClientCIDRs", Json::Array()}});
  documents["/apis"] =
      Json::Object({{"kind", "APIGroupList"}, {"apiVersion", "v1"}, {"groups", std::move(groups)}});
  documents["/openapi/v2"] = Json::Object({{"swagger", "2.0"},
                                           {"info", documents["/openapi/v3/api/v1"]["info"]},
                                           {"paths", Json::Object()}});
  documents["/version"] = Version();
  return documents;
}

}  // namespace

std::optional<HttpResponse> Discover(std::string_view path, std::string_view accept) {
  // No bytes at all are a protobuf document without schemas. `kubectl apply` of a List needs one.
  if (path == "/openapi/v2" && Has(accept, "protobuf"))
    return HttpResponse{.content_type =
                            "application/com.github.proto-openapi.spec.v2.v1.0+protobuf"};
  static const StringMap<Json> kDocuments = Documents();
  const auto at = kDocuments.find(path);
  return at != kDocuments.end() ? std::optional(JsonResponse(at->second)) : std::nullopt;
}

}  // namespace muster
