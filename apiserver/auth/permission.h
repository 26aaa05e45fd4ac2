// What a request must be allowed. These fail with the API's 403.
#pragma once

#include "apiserver/rest/call.h"
#include "store/state/state.h"

namespace muster {

absl::Status AuthorizeCall(const State& state, const Call& call, std::string_view verb);
absl::Status AuthorizePath(const State& state, const HttpRequest& request, std::string_view path);

// A null `resource`, or an empty namespace or name, stands for all of them.
absl::Status AuthorizeObjects(const State& state, const User& user, std::string_view verb,
                              const Resource* resource, std::string_view namespace_name,
                              std::string_view name);

// The grant that every read of the past needs, beside today's right to what is read.
absl::Status AuthorizePast(const State& state, const User& user);

}  // namespace muster
