// Propagation of absl::Status, and the crash that a broken invariant earns.
#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <fmt/core.h>

#include <source_location>
#include <string_view>
#include <utility>

#define MUSTER_JOIN_INNER(a, b) a##b
#define MUSTER_JOIN(a, b) MUSTER_JOIN_INNER(a, b)

#define RETURN_IF_ERROR(expression)                                         \
  do {                                                                      \
    if (absl::Status failure = (expression); !failure.ok()) return failure; \
  } while (false)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define MUSTER_ASSIGN_OR_RETURN(result, target, ...) \
  auto result = (__VA_ARGS__);                       \
  if (!result.ok()) return result.status();          \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define ASSIGN_OR_RETURN(target, ...) \
  MUSTER_ASSIGN_OR_RETURN(MUSTER_JOIN(result_, __LINE__), target, __VA_ARGS__)

namespace muster {

inline std::string_view MessageOf(const absl::Status& status) {
  return {status.message().data(), status.message().size()};
}

// Returns an InvalidArgument error, which the API answers with 400.
template <typename... Args>
absl::Status BadInput(fmt::format_string<Args...> format, Args&&... args) {
  return absl::InvalidArgumentError(fmt::format(format, std::forward<Args>(args)...));
}

// Returns a FailedPrecondition error: the input is fine, but the surroundings are not.
template <typename... Args>
absl::Status Failure(fmt::format_string<Args...> format, Args&&... args) {
  return absl::FailedPreconditionError(fmt::format(format, std::forward<Args>(args)...));
}

// Returns `status` with "`context`: " before its message.
absl::Status Within(std::string_view context, const absl::Status& status);

[[noreturn]] void Crash(std::string_view invariant, std::source_location where);

// For invariants only. Outside input is handled, never asserted on.
inline void Require(bool holds, std::string_view invariant,
                    std::source_location where = std::source_location::current()) {
  if (!holds) [[unlikely]]
    Crash(invariant, where);
}

}  // namespace muster
