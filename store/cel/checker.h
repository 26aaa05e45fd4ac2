#pragma once

#include "store/cel/node.h"
#include "store/cel/program.h"
#include "store/cel/syntax.h"

namespace muster::cel {

// Gives an expression its types, resolves its names, and works out what is constant.
class Checker {
 public:
  using Result = absl::StatusOr<Node>;

  Checker(const Library& library, std::span<const Variable> variables);

  Result Check(const Syntax& syntax);

  const std::vector<bool>& is_read() const { return is_read_; }
  size_t most_slots() const { return most_slots_; }

 private:
  std::optional<Node> FindVariable(std::string_view name);
  Result CheckName(const Syntax& syntax);
  Result CheckSelect(const Syntax& syntax, Node::Form form);
  Result CheckIndex(const Syntax& syntax);
  Result CheckCollection(const Syntax& syntax, bool may_mix);
  Result CheckLogic(const Syntax& syntax);
  Result CheckCall(const Syntax& syntax);
  Result CheckFunction(std::string_view name, bool is_method, std::span<const Syntax> arguments);
  // macros.cc. It returns nothing if the method is none.
  std::optional<Result> CheckMacro(const Syntax& syntax);
  Result CheckComprehension(const Syntax& syntax, Node::Form form, size_t variables);
  Result CheckFallback(const Syntax& syntax);

  Result Fold(Node node, bool refuses_error);

  const Library& library_;
  std::vector<Variable> scope_;  // By slot.
  std::vector<bool> is_read_;
  size_t most_slots_;
  Meter meter_{Program::kMostCost};
};

absl::Status NoMatchingOverload(std::string_view name, std::span<const Node> arguments);

}  // namespace muster::cel
