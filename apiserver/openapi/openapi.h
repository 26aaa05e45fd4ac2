// The OpenAPI documents, which are made from the schema each time they are asked for.
#pragma once

#include <optional>
#include <string_view>

#include "apiserver/net/http.h"
#include "store/state/state.h"

namespace muster {

// Returns nothing for an unknown path. Thread-safe.
std::optional<HttpResponse> OpenApi(const State& state, std::string_view path,
                                    std::string_view accept);

}  // namespace muster
