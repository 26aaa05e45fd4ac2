#include "apiserver/proxy/aggregation.h"

#include "apiserver/auth/permission.h"
#include "apiserver/proxy/headers.h"
#include "store/access/access.h"
#include "store/rules/conditions.h"
#include "store/value/web_url.h"

namespace muster {
namespace {

// Nothing is known of the other server's resources, so the path alone says what is asked.
absl::Status AuthorizeByPath(const State& state, const HttpRequest& request, const Url& url) {
  std::span<const std::string> rest = std::span(url.segments()).subspan(3);
  if (rest.empty()) return AuthorizePath(state, request, url.path());
  const auto take = [&] {
    return rest.empty() ? "" : std::string_view(std::exchange(rest, rest.subspan(1)).front());
  };
  Access access{.group = url.segments()[1]};
  const bool is_watch_path = rest.size() > 1 && rest[0] == "watch";
  if (is_watch_path) take();
  if (rest.size() >= 2 && rest[0] == "namespaces") {
    access.namespace_name = rest[1];
    if (rest.size() > 2 && !IsOneOf(rest[2], {"status", "finalize"})) rest = rest.subspan(2);
  }
  access.resource = take();
  access.name = take();
  access.subresource = take();
  const std::string& method = request.method;
  const bool is_one = !access.name.empty();
  access.verb = method == "POST"     ? "create"
                : method == "PUT"    ? "update"
                : method == "PATCH"  ? "patch"
                : method == "DELETE" ? (is_one ? "delete" : "deletecollection")
                : is_watch_path || (!is_one && url.Flag("watch")) ? "watch"
                : is_one                                          ? "get"
                                                                  : "list";
  return Authorize(state, *request.user, access);
}

absl::StatusOr<Headers> Introducing(const User& user) {
  Headers headers = {{"x-remote-user", user.name}, {"x-remote-uid", user.uid}};
  for (const std::string& group : user.groups) headers.emplace_back("x-remote-group", group);
  for (const auto& [key, values] : user.extra) {
    for (const std::string& value : values)
      headers.emplace_back("x-remote-extra-" + PercentEncoded(key, "-._"), value);
  }
  // The other side would trim the one, and take the other for more headers.
  for (const auto& [name, value] : headers) {
    if (Trim(value) != value || Printable(value) != value)
      return ApiError(403, "Forbidden",
                      "the caller's name or groups cannot be passed on in a header");
  }
  return headers;
}

}  // namespace

std::optional<Delegation> DelegationOf(const State& state, const Url& url) {
  const std::vector<std::string>& path = url.segments();
  return path.size() >= 3 && path[0] == "apis" ? Delegation::Find(state, path[1], path[2])
                                               : std::nullopt;
}

absl::StatusOr<ExchangeOptions> Delegate(const State& state, const Delegation& delegation,
                                         const HttpRequest& request, const Url& url) {
  RETURN_IF_ERROR(AuthorizeByPath(state, request, url));
  // The other server must take the path for what it was authorised as.
  if (std::ranges::any_of(url.segments(), [](const std::string& each) {
        return IsOneOf(each, {".", ".."}) || Has(each, "/");
      }))
    return BadInput("the path must not hold dots or slashes as names");
  if (!delegation.address.ok() || !IsTrue(delegation.service.status().conditions(), "Available"))
    return ApiError(503, "ServiceUnavailable",
                    "the server is currently unable to handle the request");
  const auto& spec = delegation.service.spec();
  const Destination destination{
      .host = delegation.address->host,
      .port = static_cast<uint16_t>(delegation.address->port),
      .uses_tls = true,
      .target = request.target,
      .extension = ExpectedServer{delegation.address->server_name, spec.ca_bundle(),
                                  !spec.insecure_skip_tls_verify()}};
  ASSIGN_OR_RETURN(const Headers caller, Introducing(*request.user));
  return ExchangeOptions{.destination = destination,
                         .request = OnwardRequest(request, destination, caller),
                         .is_head = request.method == "HEAD",
                         .may_upgrade = WantsUpgrade(request)};
}

}  // namespace muster
