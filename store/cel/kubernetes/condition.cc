#include "store/cel/kubernetes/condition.h"

#include "store/base/text.h"
#include "store/cel/kubernetes/library.h"

namespace muster::cel {

absl::StatusOr<Program> CompileAs(std::string_view text, std::span<const Variable> variables,
                                  std::initializer_list<std::string_view> results) {
  absl::StatusOr<Program> program = Program::Compile(text, KubernetesLibrary(), variables);
  if (!program.ok()) return Within("compilation failed", program.status());
  if (results.size() == 0 || IsOneOf(program->type()->name, results)) return program;
  return BadInput("must evaluate to {}, but is of type {}", muster::Join(results, " or "),
                  program->type()->ToString());
}

std::string ChooseMessage(const std::optional<Program>& message_expression,
                          std::string_view message, std::string_view fallback,
                          std::span<const Value> values, Meter& budget) {
  constexpr size_t kLongest = 5 * 1024;
  if (const Value built = message_expression ? message_expression->Run(values, budget) : Value();
      built.is(Value::Kind::kString)) {
    const std::string_view text = Trim(built.text());
    if (!text.empty() && text.size() <= kLongest && !Has(text, "\n")) return std::string(text);
  }
  return std::string(Trim(message).empty() ? fallback : Trim(message));
}

}  // namespace muster::cel
