#include "apiserver/auth/permission.h"

#include "store/access/access.h"
#include "store/value/selector.h"

namespace muster {

absl::Status AuthorizeCall(const State& state, const Call& call, std::string_view verb) {
  const User& user = *call.http.user;
  if (user.is_master()) return absl::OkStatus();
  const Target& target = call.target;
  const Resource& resource = *target.resource;
  Access access{
      .verb = verb,
      .group = resource.group,
      .resource = resource.plural,
      .subresource = target.subresource != nullptr ? target.subresource->name : "",
      .namespace_name = resource.storage_name == "namespaces" ? target.name : target.namespace_name,
      .name = target.name};
  const absl::StatusOr<Selector> fields = Selector::ParseFields(call.url.Get("fieldSelector"));
  if (fields.ok() && IsOneOf(verb, {"list", "watch", "deletecollection"})) {
    if (access.name.empty() && verb != "deletecollection")
      access.name = fields->PinnedValue("metadata.name").value_or("");
    access.node = fields->PinnedValue("spec.nodeName").value_or("");
  }
  return Authorize(state, user, access);
}

absl::Status AuthorizePath(const State& state, const HttpRequest& request, std::string_view path) {
  // The log shows every object there ever was, so a right to paths is not enough.
  if (path.starts_with("/muster/"))
    return Authorize(state, *request.user, {.verb = "*", .group = "*", .resource = "*"});
  return Authorize(state, *request.user, {.verb = Lower(request.method), .path = path});
}

}  // namespace muster
