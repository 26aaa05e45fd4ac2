#include "store/extend/policy_program.h"

#include <absl/strings/ascii.h>

#include "store/cel/kubernetes/condition.h"
#include "store/cel/kubernetes/objects.h"

namespace muster {
namespace {

constexpr int kMostVariables = 200;
// Variables that are being evaluated within one another. It bounds the stack.
constexpr int kLongestChain = 32;

constexpr std::string_view kReserved =
    "as break const continue else false for function if import in let loop namespace null package "
    "return true var void while";

std::string_view CheckIdentifier(std::string_view name) {
  const auto is_plain = [](char c) { return absl::ascii_isalnum(c) || c == '_'; };
  return std::ranges::all_of(name, is_plain) && !absl::ascii_isdigit(name[0]) &&
                 !Contains(Split(kReserved, ' '), name)
             ? ""
             : "must be a valid CEL identifier";
}

// The others keep their places.
std::vector<cel::Variable> Without(std::vector<cel::Variable> variables, std::string_view hidden) {
  for (cel::Variable& each : variables) {
    if (each.name.starts_with(hidden)) each.name.clear();
  }
  return variables;
}

}  // namespace

// Each is evaluated when it is first read. They can be named but not listed: one of them may be
// this very map, and a walk through it would never end.
class PolicyProgram::LazyVariables final : public cel::Map {
 public:
  LazyVariables(const PolicyProgram& policy, const std::vector<cel::Value>& values,
                cel::Meter& budget)
      : policy_(policy), values_(values), budget_(budget), known_(policy.variables_.size()) {}

  int64_t size() const override { return 0; }
  std::pair<cel::Value, cel::Value> At(int64_t /*index*/) const override { return {}; }
  std::optional<cel::Value> Find(const cel::Value& key) const override {
    for (int i = 0; i < std::ssize(known_) && key.is(cel::Value::Kind::kString); ++i) {
      if (policy_.spec_.variables(i).name() == key.text()) return Evaluated(i);
    }
    return std::nullopt;
  }

 private:
  cel::Value Evaluated(int index) const {
    std::optional<cel::Value>& known = known_[index];
    if (!known && depth_ < kLongestChain) {
      ++depth_;
      known = RunIfCompiled(policy_.variables_[index], values_, budget_);
      --depth_;
    }
    return known ? *known : cel::Value::Error("too many variables depend on one another");
  }

  const PolicyProgram& policy_;
  const std::vector<cel::Value>& values_;
  cel::Meter& budget_;
  mutable std::vector<std::optional<cel::Value>> known_;
  mutable int depth_ = 0;
};

PolicyProgram::PolicyProgram(admission::ValidatingAdmissionPolicySpec spec, const Path& at)
    : spec_(std::move(spec)) {
  const std::vector<cel::Variable> declared = Declare();
  CompileVariables(declared, at["variables"]);
  conditions_.emplace(spec_.match_conditions(), Without(declared, "variables"),
                      at["matchConditions"]);
  at["validations"].Each(
      spec_.validations(), [&](const admission::Validation& each, const Path& here) {
        Check& check = checks_.emplace_back(
            CompileReporting(each.expression(), declared, {"bool"}, here["expression"]));
        if (each.message_expression().empty()) return;
        absl::StatusOr<cel::Program> message =
            CompileReporting(each.message_expression(), Without(declared, "authorizer"), {"string"},
                             here["messageExpression"]);
        if (message.ok()) check.message = *std::move(message);
      });
  at["auditAnnotations"].Each(spec_.audit_annotations(), [&](const auto& each, const Path& here) {
    annotations_.push_back(CompileReporting(each.value_expression(), declared,
                                            {"string", "null_type"}, here["valueExpression"]));
  });
}

std::vector<cel::Variable> PolicyProgram::Declare() {
  std::vector<cel::Variable> declared = AdmissionAttempt::Variables();
  const cel::TypePtr any = cel::Type::Named("dyn");
  const cel::TypePtr metadata = cel::Type::Object("metadata", [any](std::string_view field) {
    return IsOneOf(field, {"labels", "annotations"}) ? cel::Type::Named("map(string,string)")
           : field == "name"                         ? cel::Type::Named("string")
                                                     : any;
  });
  declared.push_back(
      {"namespaceObject", cel::Type::Object("namespace", [any, metadata](std::string_view field) {
         return field == "metadata" ? metadata : IsOneOf(field, {"spec", "status"}) ? any : nullptr;
       })});
  declared.push_back(
      {"variables",
       cel::Type::Object("variables", [this, any](std::string_view name) -> cel::TypePtr {
         for (int i = 0; i < std::ssize(variables_); ++i) {
           if (spec_.variables(i).name() == name)
             return variables_[i].ok() ? variables_[i]->type() : any;
         }
         return nullptr;
       })});
  if (spec_.has_param_kind()) declared.push_back({"params", any});
  return declared;
}

void PolicyProgram::CompileVariables(std::span<const cel::Variable> declared, const Path& at) {
  if (!at.FewEnough(spec_.variables_size(), kMostVariables)) return;
  at.Each(spec_.variables(), [&](const admission::Variable& each, const Path& here) {
    here["name"].PresentAndMatches(CheckIdentifier, each.name());
    absl::StatusOr<cel::Program> program =
        CompileReporting(each.expression(), declared, {}, here["expression"]);
    variables_.push_back(std::move(program));
  });
}

std::vector<PolicyProgram::Violation> PolicyProgram::Judge(std::vector<cel::Value> values,
                                                           const Json& home,
                                                           const Json& params) const {
  cel::Meter budget(cel::kSharedBudget);
  const LazyVariables variables(*this, values, budget);
  const size_t home_slot = values.size();
  values.emplace_back();  // As in Kubernetes, match conditions see no namespace.
  values.emplace_back(std::shared_ptr<const cel::Map>(std::shared_ptr<void>(), &variables));
  if (spec_.has_param_kind()) values.push_back(cel::ValueOf(params));

  const absl::StatusOr<bool> applies = conditions_->Hold(values);
  if (!applies.ok()) return {{std::string(MessageOf(applies.status())), "", true}};
  std::vector<Violation> violations;
  if (!*applies) return violations;
  values[home_slot] = cel::ValueOf(home);
  const auto note_error = [&](std::string_view expression, const cel::Value& error) {
    violations.push_back(
        {Concat("expression '", expression, "' resulted in error: ", error.text()), "", true});
  };
  for (int i = 0; i < spec_.validations_size(); ++i) {
    const admission::Validation& written = spec_.validations(i);
    const cel::Value result = RunIfCompiled(checks_[i].program, values, budget);
    if (result.is_error()) {
      note_error(written.expression(), result);
    } else if (!result.is_true()) {
      violations.push_back(
          {cel::ChooseMessage(checks_[i].message, written.message(),
                              Concat("failed expression: ", Trim(written.expression())), values,
                              budget),
           written.reason()});
    }
  }
  // There is no audit log for their values, but their errors count.
  for (int i = 0; i < spec_.audit_annotations_size(); ++i) {
    if (const cel::Value result = RunIfCompiled(annotations_[i], values, budget);
        result.is_error()) {
      note_error(spec_.audit_annotations(i).value_expression(), result);
      violations.back().always_denies = true;
    }
  }
  return violations;
}

}  // namespace muster
