#pragma once

#include <map>
#include <string>

#include "store/base/status.h"

namespace muster {

// The chosen profile of AWS's `config` and `credentials` files.
struct AwsProfile {
  // Fails if a file is malformed, or lacks a profile that AWS_PROFILE names.
  static absl::StatusOr<AwsProfile> Read();

  // Empty if it is not set.
  std::string operator[](const std::string& key) const;

  std::string name;
  std::map<std::string, std::string> values;
};

}  // namespace muster
