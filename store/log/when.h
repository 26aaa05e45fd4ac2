#pragma once

#include <optional>
#include <string_view>
#include <variant>

#include "store/base/status.h"
#include "store/base/text.h"
#include "store/base/time.h"
#include "store/state/object.h"

namespace muster {

// A moment of the past, as people name it: a revision, a time, or an age.
using When = std::variant<Revision, WallTime, Duration>;

inline absl::StatusOr<When> ParseWhen(std::string_view text) {
  if (const auto revision = ParseInteger<Revision>(text); revision && *revision >= 0)
    return *revision;
  if (const auto time = ParseTime(text)) return *time;
  if (const auto age = ParseDuration(text); age && *age >= Duration()) return *age;
  return BadInput("{} is not a revision, an RFC 3339 time or an age such as 15m", Quoted(text));
}

}  // namespace muster
