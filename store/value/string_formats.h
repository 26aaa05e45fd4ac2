#pragma once

#include <absl/time/time.h>

#include <optional>
#include <string>
#include <string_view>

namespace muster {

// Whether `text` is of an OpenAPI format. As in Kubernetes, one that is not known is not checked.
bool HasFormat(std::string_view format, const std::string& text);

// Reads the format `duration` where it is not Go's: the sum of all parts such as "2 hours" or "1w".
std::optional<absl::Duration> ParseDurationInWords(const std::string& text);

}  // namespace muster
