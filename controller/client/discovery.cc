#include "controller/client/discovery.h"

#include "store/base/text.h"
#include "store/value/api_version.h"

namespace muster {
namespace {

std::string RootOf(std::string_view api_version) {
  const auto [group, version] = Cut(api_version, '/');
  return version.empty() ? "/api/" + UrlEscape(api_version)
                         : Concat("/apis/", UrlEscape(group), "/", UrlEscape(version));
}

}  // namespace

std::string RemoteResource::Path(std::string_view namespace_name, std::string_view name) const {
  const std::string scope =
      is_namespaced && !namespace_name.empty() ? "/namespaces/" + UrlEscape(namespace_name) : "";
  return Concat(RootOf(api_version), scope, "/", plural, name.empty() ? "" : "/", UrlEscape(name));
}

std::string RemoteResource::Label() const {
  return Concat(Lower(kind), GroupOf(api_version).empty() ? "" : ".", GroupOf(api_version));
}

bool RemoteResource::IsCalled(std::string_view word) const {
  const std::string lower = Lower(word);
  const auto [name, group] = Cut(lower, '.');
  return IsOneOf(group, {"", GroupOf(api_version)}) &&
         (IsOneOf(name, {plural, Lower(kind)}) || Contains(short_names, name));
}

absl::StatusOr<RemoteResource> Discovery::FindKind(const std::string& api_version,
                                                   const std::string& kind) {
  ASSIGN_OR_RETURN(const auto* resources, ResourcesOf(api_version));
  const auto at = std::ranges::find(*resources, kind, &RemoteResource::kind);
  if (at == resources->end())
    return Failure("no matches for kind {} in version {}", Quoted(kind), Quoted(api_version));
  return *at;
}

absl::StatusOr<RemoteResource> Discovery::FindWord(std::string_view word) {
  const std::string group = Lower(Cut(word, '.').second);
  ASSIGN_OR_RETURN(const std::vector<std::string> versions, Versions());
  absl::Status trouble;
  for (const std::string& version : versions) {
    if (!IsOneOf(group, {"", GroupOf(version)})) continue;
    const auto resources = ResourcesOf(version);
    trouble.Update(resources.status());
    if (!resources.ok()) continue;
    for (const RemoteResource& resource : **resources) {
      if (resource.IsCalled(word)) return resource;
    }
  }
  RETURN_IF_ERROR(trouble);
  return Failure("the server doesn't have a resource type {}", Quoted(word));
}

absl::StatusOr<std::vector<std::string>> Discovery::Versions() {
  ASSIGN_OR_RETURN(const Json groups, Get("/apis"));
  std::vector<std::string> versions = {"v1"};
  const auto add = [&](const Json& version) {
    const std::string& name = version["groupVersion"].text();
    if (!name.empty() && !Contains(versions, name)) versions.push_back(name);
  };
  for (const Json& group : groups["groups"].items()) {
    add(group["preferredVersion"]);
    std::ranges::for_each(group["versions"].items(), add);
  }
  return versions;
}

absl::StatusOr<Json> Discovery::Get(const std::string& path) {
  return client_.Call({.target = path, .timeout = std::chrono::seconds(30), .stop = stop_});
}

absl::StatusOr<const std::vector<RemoteResource>*> Discovery::ResourcesOf(
    const std::string& api_version) {
  if (const auto known = by_version_.find(api_version); known != by_version_.end())
    return &known->second;
  const absl::StatusOr<Json> list = Get(RootOf(api_version));
  if (!list.ok() && !absl::IsNotFound(list.status())) return list.status();
  std::vector<RemoteResource>& resources = by_version_[api_version];
  if (!list.ok()) return &resources;
  for (const Json& each : (*list)["resources"].items()) {
    if (Has(each["name"].text(), "/")) continue;
    RemoteResource& added = resources.emplace_back(RemoteResource{
        api_version, each["name"].text(), each["kind"].text(), each["namespaced"].boolean()});
    for (const Json& short_name : each["shortNames"].items())
      added.short_names.push_back(short_name.text());
    for (const Json& verb : each["verbs"].items()) added.verbs.push_back(verb.text());
  }
  return &resources;
}

}  // namespace muster
