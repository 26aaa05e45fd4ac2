#include "apiserver/server/cors.h"

#include <re2/re2.h>

namespace muster {

absl::StatusOr<Cors> Cors::Allowing(const std::vector<std::string>& patterns) {
  Cors cors;
  for (const std::string& pattern : patterns) {
    const auto& origin = cors.origins_.emplace_back(std::make_shared<RE2>(pattern, RE2::Quiet));
    if (pattern.empty() || !origin->ok())
      return BadInput("--cors-allowed-origins: {} is not a regular expression", Quoted(pattern));
  }
  return cors;
}

Headers Cors::HeadersFor(const HttpRequest& request) const {
  if (origins_.empty()) return {};
  const std::string origin(request.Header("origin"));
  const auto matches = [&](const auto& pattern) { return RE2::PartialMatch(origin, *pattern); };
  if (origin.empty() || std::ranges::none_of(origins_, matches)) return {};
  return {{"access-control-allow-origin", origin},
          {"access-control-allow-methods", "POST, GET, OPTIONS, PUT, DELETE, PATCH"},
          {"access-control-allow-headers",
           "Content-Type, Content-Length, Accept-Encoding, X-CSRF-Token, Authorization, "
           "X-Requested-With, If-Modified-Since"},
          {"access-control-expose-headers", "Date"},
          {"access-control-allow-credentials", "true"},
          {"vary", "Origin"}};
}

}  // namespace muster
