// The path and the query with which a request goes on.
#pragma once

#include <string>
#include <string_view>

#include "apiserver/proxy/passage.h"

namespace muster {

// For a pod's log, exec, attach or portforward. Fails on options that make no sense.
absl::StatusOr<std::string> KubeletTarget(const PassageCall& call, std::string_view container);

std::string ProxyTarget(const PassageCall& call);

// The path up to and including "proxy".
std::string ProxyPrefix(const PassageTarget& target);

}  // namespace muster
