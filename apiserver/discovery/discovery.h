// The documents from which clients learn what is served.
#pragma once

#include <optional>
#include <string_view>

#include "apiserver/net/http.h"

namespace muster {

// Answers /version, /api, /apis, the groups and versions below them, and /openapi.
// Returns nothing for any other path.
std::optional<HttpResponse> Discover(std::string_view path, std::string_view accept);

}  // namespace muster
