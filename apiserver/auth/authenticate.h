#pragma once

#include <memory>

#include "apiserver/net/http.h"
#include "apiserver/pki/token_key.h"
#include "store/state/state.h"

namespace muster {

inline constexpr std::string_view kAnonymous = "system:anonymous";

// With it a master, such as another replica, passes on a request as its caller's.
inline constexpr std::string_view kCallerHeader = "muster-caller";
std::string EncodeCaller(const User& user);

// Returns whom the request acts as: by its certificate, its token or neither, and then by the
// impersonation that this user is allowed. Without a key no token is good.
absl::StatusOr<std::shared_ptr<const User>> Authenticate(const HttpRequest& request,
                                                         const State& state, const TokenKey* key);

}  // namespace muster
