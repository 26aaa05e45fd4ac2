#include "apiserver/auth/authenticate.h"

#include "apiserver/auth/tokens.h"
#include "apiserver/rest/url.h"
#include "store/access/access.h"
#include "store/codec/json_text.h"
#include "store/value/api_error.h"

namespace muster {
namespace {

constexpr std::string_view kUnauthenticatedGroup = "system:unauthenticated";

absl::StatusOr<User> Identify(const HttpRequest& request, const State& state, const TokenKey* key) {
  if (request.user != nullptr) {
    User user = *request.user;
    if (!Contains(user.groups, kAuthenticatedGroup)) user.groups.emplace_back(kAuthenticatedGroup);
    return user;
  }
  const auto [scheme, token] = Cut(Trim(request.Header("authorization")), ' ');
  const bool has_token = Lower(scheme) == "bearer" && !token.empty();
  if (has_token && key != nullptr) {
    absl::StatusOr<Bearer> bearer = CheckToken(*key, state, token, {std::string(kIssuer)});
    if (bearer.ok()) return std::move(bearer->user);
  }
  if (has_token || request.has_bad_certificate)
    return ApiError(401, "Unauthorized", "Unauthorized");
  return User{std::string(kAnonymous), {std::string(kUnauthenticatedGroup)}};
}

// Each part of the identity that is asked for takes a permission of its own.
absl::StatusOr<User> Impersonate(const HttpRequest& request, const State& state, const User& real) {
  constexpr std::string_view kGroup = "authentication.k8s.io";
  const auto permit = [&](Access access) {
    access.verb = "impersonate";
    return Authorize(state, real, access);
  };
  User user{.name = std::string(request.Header("impersonate-user"))};
  if (user.name.empty()) return BadInput("impersonating a group, a uid or extras needs a user too");
  std::string_view account = user.name;
  const bool is_account =
      ConsumePrefix(account, kServiceAccountPrefix) && std::ranges::count(account, ':') == 1;
  const auto [namespace_name, name] = Cut(account, ':');
  RETURN_IF_ERROR(
      is_account
          ? permit({.resource = "serviceaccounts", .namespace_name = namespace_name, .name = name})
          : permit({.resource = "users", .name = user.name}));
  for (const auto& [header, value] : request.headers) {
    if (header == "impersonate-group") {
      RETURN_IF_ERROR(permit({.resource = "groups", .name = value}));
      user.groups.push_back(value);
    } else if (header == "impersonate-uid") {
      RETURN_IF_ERROR(permit({.group = kGroup, .resource = "uids", .name = value}));
      user.uid = value;
    } else if (std::string_view escaped = header; ConsumePrefix(escaped, "impersonate-extra-")) {
      ASSIGN_OR_RETURN(const std::string key, Unescape(escaped, '+'));
      RETURN_IF_ERROR(
          permit({.group = kGroup, .resource = "userextras", .subresource = key, .name = value}));
      user.extra[key].push_back(value);
    }
  }
  if (is_account && user.groups.empty()) user.groups = AccountGroups(namespace_name);
  const auto implied = user.name == kAnonymous ? kUnauthenticatedGroup : kAuthenticatedGroup;
  if (!Contains(user.groups, implied) && !Contains(user.groups, kUnauthenticatedGroup))
    user.groups.emplace_back(implied);
  return user;
}

std::vector<std::string> Texts(const Json& list) {
  std::vector<std::string> texts;
  texts.reserve(list.items().size());
  for (const Json& item : list.items()) texts.push_back(item.text());
  return texts;
}

absl::StatusOr<User> DecodeCaller(std::string_view header, const User& real) {
  if (!real.is_master())
    return ApiError(403, "Forbidden", "only a replica may pass on another's request");
  ASSIGN_OR_RETURN(const Json caller, ParseJson(FromBase64(header).value_or("")));
  User user{caller["name"].text(), Texts(caller["groups"]), caller["uid"].text()};
  for (const auto& [key, values] : caller["extra"].members()) user.extra[key] = Texts(values);
  return user;
}

}  // namespace

std::string EncodeCaller(const User& user) {
  Json caller =
      Json::Object({{"name", user.name}, {"groups", Json::List(user.groups)}, {"uid", user.uid}});
  for (const auto& [key, values] : user.extra) caller.Slot("extra").Slot(key) = Json::List(values);
  return ToBase64(ToText(caller));
}

absl::StatusOr<std::shared_ptr<const User>> Authenticate(const HttpRequest& request,
                                                         const State& state, const TokenKey* key) {
  ASSIGN_OR_RETURN(User user, Identify(request, state, key));
  if (const std::string_view caller = request.Header(kCallerHeader); !caller.empty()) {
    ASSIGN_OR_RETURN(user, DecodeCaller(caller, user));
  } else if (std::ranges::any_of(request.headers, [](const auto& header) {
               return header.first.starts_with("impersonate-") && !header.second.empty();
             })) {
    ASSIGN_OR_RETURN(user, Impersonate(request, state, user));
  }
  return std::make_shared<const User>(std::move(user));
}

}  // namespace muster
