#pragma once

#include "store/base/status.h"
#include "store/cel/value.h"

namespace muster::cel {

// An expression as it was written.
struct Syntax {
  enum class Form : uint8_t {
    kLiteral,
    kName,
    kSelect,  // A field `name` of its child.
    kCall,    // Operators too, under names such as "+", "[]" and "?:".
    kMethod,  // Its target is its first child.
    kList,
    kMap,  // Its children are keys and values in turn.
  };

  Form form = Form::kLiteral;
  std::string name;
  Value literal;
  std::vector<Syntax> children;
  bool is_optional = false;       // As in `a.?b` and `a[?b]`.
  bool is_optional_item = false;  // As in `[?a]`, and on the value of `{?a: b}`.
  int height = 1;
};

inline constexpr size_t kLongestExpression = 100'000;
inline constexpr int kMostBrackets = 64;  // Within one another.
inline constexpr int kTallestExpression = 250;

absl::StatusOr<Syntax> Parse(std::string_view text);

// These read one token. `digits` has no sign.
absl::StatusOr<Value> ReadNumber(std::string_view digits, bool is_negative);
absl::StatusOr<Value> ReadQuoted(std::string_view token);

}  // namespace muster::cel
