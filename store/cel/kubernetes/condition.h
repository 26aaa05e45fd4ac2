#pragma once

#include "store/cel/program.h"

namespace muster::cel {

// What the expressions about one object, or of one policy, may cost together.
inline constexpr int64_t kSharedBudget = 10 * Program::kMostCost;

// Compiles with Kubernetes' library, and requires one of the `results` unless there are none.
absl::StatusOr<Program> CompileAs(std::string_view text, std::span<const Variable> variables,
                                  std::initializer_list<std::string_view> results);

// What `message_expression`, if any, gives as one line; else `message`; else `fallback`.
std::string ChooseMessage(const std::optional<Program>& message_expression,
                          std::string_view message, std::string_view fallback,
                          std::span<const Value> values, Meter& budget);

}  // namespace muster::cel
