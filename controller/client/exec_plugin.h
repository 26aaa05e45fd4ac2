// The programs that a kubeconfig names under `exec`, such as `aws eks get-token`.
#pragma once

#include <filesystem>

#include "controller/client/login.h"
#include "store/value/json.h"

namespace muster {

// Checks `exec`, whose relative command is in `folder`, and returns what runs it. `cluster` is
// what the plugin is told if it asks with `provideClusterInfo`. No error quotes what it prints.
absl::StatusOr<LoginCache::Fetch> ExecPlugin(const Json& exec, const std::filesystem::path& folder,
                                             const Json& cluster);

}  // namespace muster
