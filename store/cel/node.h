// An expression that has been checked, as the evaluator walks it.
#pragma once

#include "store/base/status.h"
#include "store/cel/library.h"

namespace muster::cel {

struct Node {
  enum class Form : uint8_t {
    kConstant,
    kVariable,
    kSelect,
    kHas,
    kIndex,
    kCall,
    kAnd,
    kOr,
    kChoice,
    kList,
    kMap,
    kOrElse,  // `or`, whose second child is optional too.
    kOrValue,
    // In the rest, the first child gives `slot` its values, and the last is evaluated for each.
    // A third between them is a filter.
    kOptMap,
    kOptFlatMap,
    kAll,
    kExists,
    kExistsOne,
    kFilter,
    kToList,
    kToMap,
    kToEntries,
  };

  Form form = Form::kConstant;
  TypePtr type;
  Value constant;  // Or the name of a field.
  std::vector<Node> children;
  std::vector<const Overload*> overloads;  // Those that the types leave possible.
  int slot = 0;
  bool has_two_variables = false;  // The index or key in `slot`, and its value in the next.
  bool is_optional = false;
  bool is_optional_item = false;
};

// `slots` has room for every variable.
Value Evaluate(const Node& node, std::span<Value> slots, Meter& meter);

// Checks a call of `format`, as far as its pattern and its list are written out.
absl::Status CheckClauses(const Node& pattern, const Node& arguments);

}  // namespace muster::cel
