#include "store/cel/program.h"

#include <absl/container/inlined_vector.h>

#include "store/cel/checker.h"

namespace muster::cel {

absl::StatusOr<Program> Program::Compile(std::string_view text, const Library& library,
                                         std::span<const Variable> variables) {
  ASSIGN_OR_RETURN(const Syntax syntax, Parse(text));
  Checker checker(library, variables);
  ASSIGN_OR_RETURN(Node root, checker.Check(syntax));
  Program program;
  program.root_ = std::make_shared<const Node>(std::move(root));
  program.is_read_ = checker.is_read();
  program.slots_ = checker.most_slots();
  return program;
}

const TypePtr& Program::type() const { return root_->type; }

Value Program::Run(std::span<const Value> values, Meter& budget) const {
  absl::InlinedVector<Value, 8> slots(values.begin(), values.end());
  slots.resize(std::max(slots_, slots.size()));
  const int64_t allowed = std::min(kMostCost, budget.left());
  Meter meter(allowed);
  Value result = Evaluate(*root_, slots, meter);
  budget.Charge(std::min(allowed - meter.left(), allowed + 1));
  return result;
}

}  // namespace muster::cel
