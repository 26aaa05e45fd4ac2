// The requests that ask about identity and rights, or for a token. They store nothing.
#pragma once

#include <string>

#include "apiserver/pki/token_key.h"
#include "store/write/request.h"

namespace muster {

// Returns the request's body with its status filled in.
absl::StatusOr<std::string> Review(const Request& request, const State& state, const TokenKey& key);

}  // namespace muster
