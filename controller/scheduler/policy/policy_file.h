// Reads a KubeSchedulerConfiguration. docs/policy.md says what is honoured, passed over or refused.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "controller/scheduler/policy/policy.h"
#include "store/base/status.h"

namespace muster {

// Checks a configuration in YAML or JSON, and returns the policy as the log keeps it: JSON without
// the settings that change no decision, or nothing for the default policy. An error names the
// field.
absl::StatusOr<std::string> CanonicalPolicy(std::string_view config);

// The same for a file, which an error names too. The bare word `default` is the default policy.
absl::StatusOr<std::string> ReadSchedulerConfig(const std::filesystem::path& path);

// Takes what the two above return.
absl::StatusOr<Policy> ParsePolicy(std::string_view canonical);

}  // namespace muster
