#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/base/status.h"

namespace muster {

// Undoes percent-encoding. `plus` is what a '+' stands for.
absl::StatusOr<std::string> Unescape(std::string_view text, char plus);

// A request's target, taken apart and decoded.
class Url {
 public:
  static absl::StatusOr<Url> Parse(std::string_view target);

  // Without empty ones, so a trailing slash does not count.
  const std::vector<std::string>& segments() const { return segments_; }
  std::string path() const;

  // Removes the first `count` segments, which must be there.
  void DropSegments(int count) { segments_.erase(segments_.begin(), segments_.begin() + count); }

  const std::vector<std::pair<std::string, std::string>>& query() const { return parameters_; }
  bool Has(std::string_view name) const;

  // Returns the parameter's first value, or nothing.
  std::string_view Get(std::string_view name) const;

  // As in Kubernetes, a parameter that is there is true unless it says "false" or "0".
  bool Flag(std::string_view name) const;

  // Returns nothing if the parameter is absent or empty.
  absl::StatusOr<std::optional<int64_t>> Integer(std::string_view name) const;

 private:
  std::vector<std::string> segments_;
  std::vector<std::pair<std::string, std::string>> parameters_;
};

}  // namespace muster
