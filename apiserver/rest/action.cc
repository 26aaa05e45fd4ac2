#include "apiserver/rest/action.h"

#include <array>

#include "apiserver/metering/resources.h"

namespace muster {
namespace {

constexpr auto kActionNames = std::to_array<std::string_view>(
    {"GET", "LIST", "WATCH", "POST", "PUT", "PATCH", "DELETE", "DELETECOLLECTION", "OTHER"});

constexpr auto kActionVerbs = std::to_array<std::string_view>(
    {"get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"});

}  // namespace

Action ActionOf(const Call& call) {
  const std::string& method = call.http.method;
  const Target& target = call.target;
  const Subresource* subresource = target.subresource;
  if (IsMetered(*target.resource) &&
      (method != "GET" || target.is_watch_path || call.url.Flag("watch")))
    return Action::kNone;
  if (target.resource->traits().is_unstored &&
      (!target.name.empty() || target.resource->is_namespaced == target.namespace_name.empty()))
    return Action::kNone;
  if (target.resource->traits().is_unstored || (subresource != nullptr && subresource->is_action()))
    return method == "POST" ? Action::kCreate : Action::kNone;
  if (subresource != nullptr && subresource->is_update_only)
    return method == "PUT" ? Action::kUpdate : Action::kNone;
  if (method == "GET") {
    if (target.is_watch_path || (target.name.empty() && call.url.Flag("watch")))
      return Action::kWatch;
    return target.name.empty() ? Action::kList : Action::kGet;
  }
  if (target.is_watch_path || (target.resource->is_namespaced && target.namespace_name.empty()))
    return Action::kNone;
  if (target.name.empty()) {
    if (method == "DELETE" && !target.resource->traits().has_no_collection_delete)
      return Action::kDeleteCollection;
    return method == "POST" ? Action::kCreate : Action::kNone;
  }
  if (method == "DELETE" && subresource == nullptr) return Action::kDelete;
  return method == "PUT" ? Action::kUpdate : method == "PATCH" ? Action::kPatch : Action::kNone;
}

std::string_view NameOf(Action action) { return kActionNames.at(static_cast<size_t>(action)); }

std::string_view VerbOf(Action action) { return kActionVerbs.at(static_cast<size_t>(action)); }

}  // namespace muster
