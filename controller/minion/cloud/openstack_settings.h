#pragma once

#include <string>

#include "store/base/status.h"
#include "store/value/json.h"

namespace muster {

// The cloud of clouds.yaml that OS_CLOUD names, or else the OS_ variables.
class OpenStackSettings {
 public:
  static absl::StatusOr<OpenStackSettings> Read();

  // `key` is spelled as in the file, such as "auth_url". Empty if it is not set.
  std::string operator[](std::string_view key) const;

  // The body of a request for a token. Fails by naming a setting that is missing.
  absl::StatusOr<Json> TokenRequest() const;

  const std::string& origin() const { return origin_; }

 private:
  Json Naming(const std::string& thing, std::string_view name_key) const;

  std::string origin_ = "the OS_ variables";
  Json values_;
};

}  // namespace muster
