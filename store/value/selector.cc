#include "store/value/selector.h"

#include <absl/strings/ascii.h>

#include "store/base/text.h"
#include "store/schema/proto/meta_v1.pb.h"
#include "store/value/names.h"

namespace muster {
namespace {

using enum Requirement::Operator;

class LabelParser {
 public:
  explicit LabelParser(std::string_view text) : rest_(text) {}

  absl::StatusOr<Selector> Parse() {
    std::vector<Requirement> requirements;
    if (Trim(rest_).empty()) return Selector();
    do {
      ASSIGN_OR_RETURN(requirements.emplace_back(), ReadRequirement());
    } while (Take(","));
    if (!rest_.empty()) return Expected("',' or the end");
    return Selector(std::move(requirements));
  }

 private:
  absl::StatusOr<Requirement> ReadRequirement() {
    const bool negated = Take("!");
    Requirement requirement{.key = std::string(Word()), .op = negated ? kAbsent : kExists};
    if (requirement.key.empty()) return Expected("a label's key");
    if (const auto problem = CheckQualifiedName(requirement.key); !problem.empty()) {
      return BadInput("invalid label key {}: {}", Quoted(requirement.key), problem);
    }
    rest_ = Trim(rest_);
    if (negated || rest_.empty() || rest_.starts_with(',')) return requirement;

    ASSIGN_OR_RETURN(requirement.op, ReadOperator());
    const bool is_set = requirement.op == kIn || requirement.op == kNotIn;
    if (is_set && !Take("(")) return Expected("'('");
    do {
      const std::string& value = requirement.values.emplace_back(Word());
      if (const auto problem = CheckLabelValue(value); !problem.empty()) {
        return BadInput("invalid label value {}: {}", Quoted(value), problem);
      }
    } while (is_set && Take(","));
    if (is_set && !Take(")")) return Expected("',' or ')'");
    const bool is_numeric = requirement.op == kGreater || requirement.op == kLess;
    if (is_numeric && !ParseInteger<int64_t>(requirement.values[0])) {
      return BadInput("'<' and '>' need an integer, not {}", Quoted(requirement.values[0]));
    }
    return requirement;
  }

  absl::StatusOr<Requirement::Operator> ReadOperator() {
    if (Take("==") || Take("=")) return kEquals;
    if (Take("!=")) return kNotEquals;
    if (Take(">")) return kGreater;
    if (Take("<")) return kLess;
    absl::Status missing = Expected("'=', '==', '!=', '<', '>', 'in' or 'notin'");
    const std::string_view word = Word();
    if (word == "in") return kIn;
    if (word == "notin") return kNotIn;
    return missing;
  }

  bool Take(std::string_view symbol) {
    rest_ = Trim(rest_);
    return ConsumePrefix(rest_, symbol);
  }

  std::string_view Word() {
    rest_ = Trim(rest_);
    const std::string_view word = rest_.substr(0, rest_.find_first_of(" \t\r\n=!<>(),"));
    rest_.remove_prefix(word.size());
    return word;
  }

  absl::Status Expected(std::string_view what) const {
    return BadInput("unable to parse requirement: found {}, expected {}", Quoted(rest_), what);
  }

  std::string_view rest_;
};

// Reads up to the next unescaped comma, and removes that too.
absl::StatusOr<std::string> TakeFieldValue(std::string_view& text) {
  std::string value;
  while (!text.empty() && !ConsumePrefix(text, ",")) {
    const bool escaped = ConsumePrefix(text, "\\");
    if (text.empty() || escaped != Has("\\,=", text.substr(0, 1))) {
      return BadInput("invalid field selector: in a value, only '\\', ',' and '=' are escaped");
    }
    value += text.front();
    text.remove_prefix(1);
  }
  return value;
}

std::string Spell(const Requirement& requirement) {
  const std::string values = Join(requirement.values, ",");
  switch (requirement.op) {
    case kEquals:
      return Concat(requirement.key, "=", values);
    case kNotEquals:
      return Concat(requirement.key, "!=", values);
    case kIn:
      return Concat(requirement.key, " in (", values, ")");
    case kNotIn:
      return Concat(requirement.key, " notin (", values, ")");
    case kGreater:
      return Concat(requirement.key, ">", values);
    case kLess:
      return Concat(requirement.key, "<", values);
    case kAbsent:
      return Concat("!", requirement.key);
    case kExists:
      break;
  }
  return requirement.key;
}

std::vector<Requirement> RequirementsOf(const Labels& exact) {
  std::vector<Requirement> requirements;
  for (const auto& label : exact) requirements.push_back({label.key(), kEquals, {label.value()}});
  return requirements;
}

std::vector<Requirement> RequirementsOf(const metav1::LabelSelector& selector) {
  std::vector<Requirement> requirements = RequirementsOf(selector.match_labels());
  for (const auto& expression : selector.match_expressions()) {
    const auto op = Requirement::ParseOperator(expression.operator_());
    Requirement& added = requirements.emplace_back(expression.key(), op.value_or(kIn));
    if (op) added.values.assign(expression.values().begin(), expression.values().end());
  }
  return requirements;
}

}  // namespace

std::optional<Requirement::Operator> Requirement::ParseOperator(std::string_view name) {
  if (name == "In") return kIn;
  if (name == "NotIn") return kNotIn;
  if (name == "Exists") return kExists;
  if (name == "DoesNotExist") return kAbsent;
  if (name == "Gt") return kGreater;
  if (name == "Lt") return kLess;
  return std::nullopt;
}

bool Requirement::Accepts(std::optional<std::string_view> value) const {
  switch (op) {
    case kEquals:
    case kIn:
      return value && Contains(values, *value);
    case kNotEquals:
    case kNotIn:
      return !value || !Contains(values, *value);
    case kExists:
      return value.has_value();
    case kAbsent:
      return !value;
    case kGreater:
    case kLess:
      break;
  }
  if (!value || values.size() != 1) return false;
  const auto have = ParseInteger<int64_t>(*value);
  const auto bound = ParseInteger<int64_t>(values[0]);
  return have && bound && (op == kGreater ? *have > *bound : *have < *bound);
}

Selector::Selector(std::vector<Requirement> requirements) : requirements_(std::move(requirements)) {
  std::ranges::stable_sort(requirements_, {}, &Requirement::key);
  for (Requirement& requirement : requirements_) std::ranges::sort(requirement.values);
}

Selector::Selector(const Labels& exact) : Selector(RequirementsOf(exact)) {}

Selector::Selector(const metav1::LabelSelector& selector) : Selector(RequirementsOf(selector)) {}

absl::StatusOr<Selector> Selector::ParseLabels(std::string_view text) {
  return LabelParser(text).Parse();
}

absl::StatusOr<Selector> Selector::ParseFields(std::string_view text) {
  std::vector<Requirement> requirements;
  while (!text.empty()) {
    if (ConsumePrefix(text, ",")) continue;
    const std::string_view key = text.substr(0, text.find_first_of("!=,"));
    text.remove_prefix(key.size());
    const bool negated = ConsumePrefix(text, "!=");
    if (!negated && !ConsumePrefix(text, "==") && !ConsumePrefix(text, "=")) {
      return BadInput("invalid field selector: {} needs '=' or '!=' and a value", Quoted(key));
    }
    ASSIGN_OR_RETURN(std::string value, TakeFieldValue(text));
    requirements.push_back({std::string(key), negated ? kNotEquals : kEquals, {std::move(value)}});
  }
  return Selector(std::move(requirements));
}

bool Selector::Matches(const Labels& labels) const {
  return MatchesWith([&](std::string_view key) {
    const std::string* value = Lookup(labels, key);
    return value != nullptr ? std::optional<std::string_view>(*value) : std::nullopt;
  });
}

std::optional<std::string_view> Selector::PinnedValue(std::string_view key) const {
  for (const Requirement& requirement : requirements_) {
    if (requirement.key == key && requirement.op == kEquals) return requirement.values[0];
  }
  return std::nullopt;
}

std::string Selector::ToString() const {
  std::vector<std::string> terms;
  std::ranges::transform(requirements_, std::back_inserter(terms), Spell);
  return Join(terms, ",");
}

}  // namespace muster
