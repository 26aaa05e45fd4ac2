#include "apiserver/rest/call.h"

#include <span>

#include "apiserver/metering/resources.h"
#include "store/base/text.h"

namespace muster {

std::optional<Target> Target::Parse(const Url& url, const State& state) {
  std::span<const std::string> rest = url.segments();
  const auto take = [&] { return std::exchange(rest, rest.subspan(1)).front(); };
  if (rest.size() < 3 || !IsOneOf(rest[0], {"api", "apis"})) return std::nullopt;
  std::string api_version = take() == "apis" ? take() + "/" : "";
  api_version += take();

  Target target;
  target.is_watch_path = !rest.empty() && rest[0] == "watch";
  if (target.is_watch_path) take();
  if (rest.size() >= 3 && rest[0] == "namespaces" && !IsOneOf(rest[2], {"status", "finalize"})) {
    take();
    target.namespace_name = take();
  }
  if (rest.empty() || rest.size() > 3) return std::nullopt;
  const std::string plural = take();
  target.resource = FindResource(state, api_version, plural);
  if (target.resource == nullptr) target.resource = FindMetered(api_version, plural);
  if (target.resource == nullptr || target.resource->is_internal) return std::nullopt;
  if (!rest.empty()) target.name = take();
  if (!rest.empty()) {
    target.subresource = target.resource->FindSubresource(take());
    if (target.subresource == nullptr || target.is_watch_path) return std::nullopt;
  }
  const bool has_namespace = !target.namespace_name.empty();
  const bool is_in_scope =
      target.resource->is_namespaced ? has_namespace || target.name.empty() : !has_namespace;
  return is_in_scope ? std::optional(std::move(target)) : std::nullopt;
}

absl::Status MethodNotAllowed() {
  return ApiError(405, "MethodNotAllowed",
                  "the server does not allow this method on the requested resource");
}

absl::Status PathNotFound() {
  return ApiError(404, "NotFound", "the server could not find the requested resource");
}

}  // namespace muster
