#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/base/status.h"
#include "store/value/entries.h"

namespace muster::metav1 {
class LabelSelector;
}

namespace muster {

// One condition on one label or field.
struct Requirement {
  enum class Operator { kEquals, kNotEquals, kIn, kNotIn, kExists, kAbsent, kGreater, kLess };

  // Reads "In", "NotIn", "Exists", "DoesNotExist", "Gt" or "Lt".
  static std::optional<Operator> ParseOperator(std::string_view name);

  // `value` is nothing if the label is absent.
  bool Accepts(std::optional<std::string_view> value) const;

  std::string key;
  Operator op = Operator::kEquals;
  std::vector<std::string> values;
};

// Requirements that must all hold. With none, everything matches.
class Selector {
 public:
  Selector() = default;
  explicit Selector(std::vector<Requirement> requirements);
  explicit Selector(const Labels& exact);
  // An unknown operator, which validation refuses, matches nothing.
  explicit Selector(const metav1::LabelSelector& selector);

  // Reads "env in (prod, qa), tier != web, !canary".
  static absl::StatusOr<Selector> ParseLabels(std::string_view text);
  // Reads "spec.nodeName=a,status.phase!=Failed".
  static absl::StatusOr<Selector> ParseFields(std::string_view text);

  // `value_of(key)` returns an optional string_view.
  template <typename ValueOf>
  bool MatchesWith(ValueOf value_of) const {
    return std::ranges::all_of(requirements_, [&](const Requirement& requirement) {
      return requirement.Accepts(value_of(requirement.key));
    });
  }
  bool Matches(const Labels& labels) const;

  // Returns the one value that `key` must have, if there is one.
  std::optional<std::string_view> PinnedValue(std::string_view key) const;

  bool empty() const { return requirements_.empty(); }
  const std::vector<Requirement>& requirements() const { return requirements_; }

  // In the syntax of ParseLabels, sorted by key.
  std::string ToString() const;

 private:
  std::vector<Requirement> requirements_;
};

}  // namespace muster
