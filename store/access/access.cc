#include "store/access/access.h"

#include "store/state/recording.h"
#include "store/value/api_error.h"

namespace muster {

bool Allows(const State& state, const User& user, const Access& access) {
  if (user.is_master()) return true;
  // The roles in a recording are another cluster's.
  if (!RecordedFrom(state).empty())
    return access.verb == "get" &&
           IsOneOf(access.path, {"/healthz", "/livez", "/readyz", "/version"});
  return (!user.node().empty() && KubeletMay(state, user.node(), access)) ||
         AnyRuleOf(state, user, access.namespace_name,
                   [&](std::string_view rule) { return RuleAllows(rule, access); });
}

absl::Status Authorize(const State& state, const User& user, const Access& access) {
  if (Allows(state, user, access)) return absl::OkStatus();
  const std::string who = Concat("User ", Quoted(user.name), " cannot ", access.verb);
  if (!access.path.empty())
    return ApiError(403, "Forbidden", Concat("forbidden: ", who, " path ", Quoted(access.path)));
  return Forbidden(
      {access.group, access.resource, access.name},
      Concat(who, " resource ",
             Quoted(Concat(access.resource, access.subresource.empty() ? "" : "/",
                           access.subresource)),
             " in API group ", Quoted(access.group),
             access.namespace_name.empty() ? " at the cluster scope"
                                           : " in the namespace " + Quoted(access.namespace_name)));
}

}  // namespace muster
