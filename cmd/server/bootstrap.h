#pragma once

#include <optional>
#include <string>

#include "store/log/log.h"

namespace muster {

// Gives the cluster its settings, namespaces and priority classes, where it lacks them, and
// advances `recovered` past that. Returns whether the cluster is simulated, which is fixed when
// it is made; fails if `asks_simulation` contradicts that. A canonical `policy` replaces the last.
absl::StatusOr<bool> Bootstrap(Log& log, Log::Recovered& recovered, bool asks_simulation,
                               const std::optional<std::string>& policy);

}  // namespace muster
