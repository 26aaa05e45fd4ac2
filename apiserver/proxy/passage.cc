#include "apiserver/proxy/passage.h"

#include <span>

#include "apiserver/rest/call.h"
#include "store/access/access.h"

namespace muster {
namespace {

// Returns nothing for a method that the passage does not take.
std::string_view VerbOf(const PassageCall& call) {
  const Passage& passage = *call.target.passage;
  const std::string& method = call.http.method;
  // A WebSocket opens with a GET, but runs commands all the same; so does one to a kubelet's /exec.
  if (passage.is_session()) return IsOneOf(method, {"GET", "POST"}) ? "create" : "";
  if (!passage.is_proxy()) return method == "GET" ? "get" : "";
  if (IsOneOf(method, {"GET", "HEAD"}))
    return passage.resource == "nodes" && WantsUpgrade(call.http) ? "create" : "get";
  return method == "POST"      ? "create"
         : method == "PUT"     ? "update"
         : method == "PATCH"   ? "patch"
         : method == "DELETE"  ? "delete"
         : method == "OPTIONS" ? "options"
                               : "";
}

}  // namespace

std::optional<PassageTarget> PassageTarget::Parse(const Url& url) {
  std::span<const std::string> rest = url.segments();
  if (rest.size() < 5 || rest[0] != "api" || rest[1] != "v1") return std::nullopt;
  const bool is_namespaced = rest[2] == "namespaces";
  if (is_namespaced && rest.size() < 7) return std::nullopt;
  rest = rest.subspan(is_namespaced ? 4 : 2);
  for (const Passage& passage : kPassages) {
    if (passage.resource == rest[0] && passage.subresource == rest[2] &&
        passage.is_namespaced() == is_namespaced && (passage.is_proxy() || rest.size() == 3)) {
      return PassageTarget{&passage,
                           is_namespaced ? url.segments()[3] : "",
                           rest[1],
                           {rest.begin() + 3, rest.end()}};
    }
  }
  return std::nullopt;
}

bool WantsUpgrade(const HttpRequest& request) {
  return !request.Header("upgrade").empty() && Has(Lower(request.Header("connection")), "upgrade");
}

absl::Status AuthorizePassage(const State& state, const PassageCall& call) {
  const std::string_view verb = VerbOf(call);
  if (verb.empty()) return MethodNotAllowed();
  return Authorize(state, *call.http.user,
                   {.verb = verb,
                    .resource = call.target.passage->resource,
                    .subresource = call.target.passage->subresource,
                    .namespace_name = call.target.namespace_name,
                    .name = call.target.name});
}

}  // namespace muster
