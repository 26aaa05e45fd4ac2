// What a request must be allowed. These fail with the API's 403.
#pragma once

#include "apiserver/rest/call.h"
#include "store/state/state.h"

namespace muster {

absl::Status AuthorizeCall(const State& state, const Call& call, std::string_view verb);
absl::Status AuthorizePath(const State& state, const HttpRequest& request, std::string_view path);

}  // namespace muster
