// Requests for the groups that APIServices hand to other servers.
#pragma once

#include "apiserver/proxy/exchange.h"
#include "store/extend/api_services.h"

namespace muster {

// Nothing if Muster serves the path itself.
std::optional<Delegation> DelegationOf(const State& state, const Url& url);

// Authorises the request, and says how to pass it on as its caller's. Fails with 503 while the
// APIService is not available.
absl::StatusOr<ExchangeOptions> Delegate(const State& state, const Delegation& delegation,
                                         const HttpRequest& request, const Url& url);

}  // namespace muster
