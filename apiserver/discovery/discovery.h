// The documents from which clients learn what is served.
#pragma once

#include <optional>
#include <string_view>

#include "apiserver/net/http.h"
#include "apiserver/rest/url.h"
#include "store/state/state.h"

namespace muster {

// Answers /version, /api, /apis, and the groups and versions below them.
// Returns nothing for any other path.
std::optional<HttpResponse> Discover(const State& state, std::string_view path);

// Answers /healthz, /livez, /readyz and the paths below them. Returns nothing for any other.
std::optional<HttpResponse> Health(const Url& url);

}  // namespace muster
