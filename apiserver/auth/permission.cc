#include "apiserver/auth/permission.h"

#include "store/access/access.h"
#include "store/value/selector.h"

namespace muster {
namespace {

Access AccessTo(const Resource& resource, std::string_view verb, std::string_view namespace_name,
                std::string_view name) {
  return {.verb = verb,
          .group = resource.group,
          .resource = resource.plural,
          .namespace_name = resource.storage_name == "namespaces" ? name : namespace_name,
          .name = name};
}

}  // namespace

absl::Status AuthorizeCall(const State& state, const Call& call, std::string_view verb) {
  const User& user = *call.http.user;
  if (user.is_master()) return absl::OkStatus();
  const Target& target = call.target;
  Access access = AccessTo(*target.resource, verb, target.namespace_name, target.name);
  if (target.subresource != nullptr) access.subresource = target.subresource->name;
  const absl::StatusOr<Selector> fields = Selector::ParseFields(call.url.Get("fieldSelector"));
  if (fields.ok() && IsOneOf(verb, {"list", "watch", "deletecollection"})) {
    if (access.name.empty() && verb != "deletecollection")
      access.name = fields->PinnedValue("metadata.name").value_or("");
    access.node = fields->PinnedValue("spec.nodeName").value_or("");
  }
  return Authorize(state, user, access);
}

absl::Status AuthorizePath(const State& state, const HttpRequest& request, std::string_view path) {
  // These show or change objects of any kind, so a right to paths is not enough.
  if (path.starts_with("/muster/")) {
    if (Authorize(state, *request.user, {.verb = "*", .group = "*", .resource = "*"}).ok())
      return absl::OkStatus();
    return ApiError(
        403, "Forbidden",
        fmt::format(
            "{} is forbidden: User {} is not an administrator, with every right to every resource",
            Printable(path), Quoted(request.user->name)));
  }
  return Authorize(state, *request.user, {.verb = Lower(request.method), .path = path});
}

absl::Status AuthorizeObjects(const State& state, const User& user, std::string_view verb,
                              const Resource* resource, std::string_view namespace_name,
                              std::string_view name) {
  return Authorize(
      state, user,
      resource != nullptr
          ? AccessTo(*resource, verb, namespace_name, name)
          : Access{.verb = verb, .group = "*", .resource = "*", .namespace_name = namespace_name});
}

// The verb is none of the usual ones, so that a role which reads every resource or every path
// does not grant this by the way.
absl::Status AuthorizePast(const State& state, const User& user) {
  return Authorize(state, user, {.verb = "use", .group = "muster", .resource = "history"});
}

}  // namespace muster
