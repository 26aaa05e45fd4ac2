#include "store/custom/rule_tree.h"

#include "store/base/text.h"
#include "store/cel/kubernetes/condition.h"
#include "store/cel/kubernetes/objects.h"
#include "store/codec/json_text.h"
#include "store/value/entries.h"

namespace muster {
namespace {

using apiextensionsv1::ValidationRule;

constexpr size_t kOldSelf = 1;

void ValidateOptions(const ValidationRule& rule, const Path& at) {
  if (!rule.message().empty() && Trim(rule.message()).empty())
    at["message"].Invalid(rule.message(), "message must be non-empty if specified");
  if (Has(Trim(rule.message()), "\n"))
    at["message"].Invalid(rule.message(), "message must not contain line breaks");
  if (Has(Trim(rule.rule()), "\n") && rule.message().empty())
    at["message"].Required("message must be specified if rule contains line breaks");
  if (rule.has_reason()) {
    at["reason"].OneOf(rule.reason(), {"FieldValueDuplicate", "FieldValueForbidden",
                                       "FieldValueInvalid", "FieldValueRequired"});
  }
}

// As Kubernetes sees it: a keyed list has no order, and a member without a schema always differs.
bool IsUnchanged(const SchemaProps& schema, const Json& old, const Json& value) {
  if (value.is_object()) {
    return old.is_object() && old.members().size() == value.members().size() &&
           std::ranges::all_of(value.members(), [&](const Json::Member& member) {
             const SchemaProps* own = SchemaOfMember(schema, member.key);
             const Json* before = old.Find(member.key);
             return own != nullptr && before != nullptr && IsUnchanged(*own, *before, member.value);
           });
  }
  if (schema.x_kubernetes_list_type() != "map" || value.items().empty()) return old == value;
  const OldItems items(schema, &old);
  return old.items().size() == value.items().size() &&
         std::ranges::all_of(value.items(), [&](const Json& item) {
           const Json* before = items.Find(item);
           return before != nullptr && IsUnchanged(schema.items().schema(), *before, item);
         });
}

}  // namespace

RuleTree::RuleTree(const SchemaProps& schema, bool is_root, bool has_history, const Path& at)
    : schema_(schema) {
  const cel::TypePtr type =
      schema.x_kubernetes_validations().empty() ? nullptr : cel::TypeOfSchema(schema, is_root);
  if (type == nullptr && !schema.x_kubernetes_validations().empty())
    at["x-kubernetes-validations"].Report("InternalError", "Internal error",
                                          "the schema gives this value no type");
  at["x-kubernetes-validations"].Each(schema.x_kubernetes_validations(),
                                      [&](const ValidationRule& rule, const Path& here) {
                                        AddRule(rule, type, has_history, here);
                                      });
  for (const auto& property : schema.properties())
    AddBranch(property.key(), property.value(), has_history, at["properties"].Key(property.key()));
  if (schema.items().has_schema())
    AddBranch("", schema.items().schema(), has_history && schema.x_kubernetes_list_type() == "map",
              at["items"]);
  if (schema.additional_properties().has_schema())
    AddBranch("", schema.additional_properties().schema(), has_history, at["additionalProperties"]);
  if (schema.has_default_() && !empty() && at.causes().empty()) {
    const Json given = ParseJson(schema.default_().raw()).value_or(Json());
    Check(given, &given, at["default"]);
    if (at.causes().empty()) Check(given, nullptr, at["default"]);
  }
}

void RuleTree::AddRule(const ValidationRule& written, const cel::TypePtr& type, bool has_history,
                       const Path& at) {
  const size_t faults_before = at.causes().size();
  ValidateOptions(written, at);
  Rule& rule = rules_.emplace_back(&written, BadInput("the rule is not valid here"));
  if (Trim(written.rule()).empty()) return at["rule"].Required("rule is not specified");
  std::optional<std::vector<Step>> steps = ParseFieldPath(written.field_path());
  steps ? void(rule.field_path = *std::move(steps))
        : at["fieldPath"].Invalid(written.field_path(), "fieldPath must be a valid path");
  if (type == nullptr || at.causes().size() > faults_before) return;
  const std::array<cel::Variable, 2> variables = {
      {{"self", type},
       {"oldSelf", written.optional_old_self() ? cel::Type::Of("optional_type", {type}) : type}}};
  rule.program = cel::CompileAs(written.rule(), variables, {"bool"});
  const bool looks_back = rule.program.ok() && rule.program->Reads(kOldSelf);
  looks_back_ |= looks_back;
  if (!rule.program.ok()) at["rule"].Invalid(written.rule(), MessageOf(rule.program.status()));
  if (looks_back && !has_history)
    at["rule"].Invalid(written.rule(),
                       "oldSelf cannot be used on the uncorrelatable portion of the schema");
  if (written.has_optional_old_self() && !looks_back)
    at["optionalOldSelf"].Invalid("may not be set if oldSelf is not used in rule");
  if (rule.program.ok() && !written.message_expression().empty()) {
    absl::StatusOr<cel::Program> message =
        cel::CompileAs(written.message_expression(), variables, {"string"});
    message.ok() ? void(rule.message = *std::move(message))
                 : at["messageExpression"].Invalid(written.message_expression(),
                                                   MessageOf(message.status()));
  }
}

void RuleTree::AddBranch(std::string_view property, const SchemaProps& schema, bool has_history,
                         const Path& at) {
  RuleTree tree(schema, false, has_history, at);
  looks_back_ |= tree.looks_back_;
  if (!tree.empty())
    branches_.push_back({property, std::make_shared<const RuleTree>(std::move(tree))});
}

// Reads ".a.b" or "['a.b']".
std::optional<std::vector<RuleTree::Step>> RuleTree::ParseFieldPath(std::string_view text) const {
  std::vector<Step> steps;
  for (const SchemaProps* schema = &schema_; !text.empty();) {
    const bool is_quoted = ConsumePrefix(text, "['");
    if (!is_quoted && !ConsumePrefix(text, ".")) return std::nullopt;
    const std::string_view name =
        text.substr(0, is_quoted ? text.find("']") : text.find_first_of(".["));
    text.remove_prefix(name.size());
    steps.push_back({std::string(name), schema->additional_properties().has_schema()});
    schema = SchemaOfMember(*schema, name);
    if (schema == nullptr || name.empty() || (is_quoted && !ConsumePrefix(text, "']")))
      return std::nullopt;
  }
  return steps;
}

void RuleTree::Check(const Json& value, const Json* old, const Path& at) const {
  Walk walk{cel::Meter(cel::kSharedBudget), &value, nullptr};
  Visit(value, old, false, walk, at);
}

std::vector<Cause> RuleTree::CheckRatcheted(const Json& value, const Json& old,
                                            const Path& at) const {
  std::vector<Cause> excused;
  Walk walk{cel::Meter(cel::kSharedBudget), &value, &excused};
  Visit(value, &old, false, walk, at);
  return excused;
}

// Where nothing says which old value belongs to a new one, it is unchanged if its parent is. As in
// Kubernetes, the root always counts as changed.
void RuleTree::Visit(const Json& value, const Json* old, bool is_unchanged, Walk& walk,
                     const Path& at) const {
  if (old != nullptr && old->is_null()) old = nullptr;
  is_unchanged =
      is_unchanged || (&value != walk.root && old != nullptr && IsUnchanged(schema_, *old, value));
  const bool wants_ratcheted = walk.excused != nullptr;
  if (value.is_null() || (is_unchanged && !looks_back_ && !wants_ratcheted)) return;
  const cel::Value self = rules_.empty() ? cel::Value() : cel::ValueOf(value, &schema_);
  for (const Rule& rule : rules_) {
    if (walk.budget.left() < 0) return;
    const bool is_ratcheted = is_unchanged && !(rule.program.ok() && rule.program->Reads(kOldSelf));
    if (is_ratcheted == wants_ratcheted) Apply(rule, self, old, walk, at);
  }
  for (const auto& [property, tree] : branches_) {
    if (value.is_array()) {
      const OldItems before(schema_, schema_.x_kubernetes_list_type() == "map" ? old : nullptr);
      for (int i = 0; i < std::ssize(value.items()); ++i)
        tree->Visit(value.items()[i], before.Find(value.items()[i]), is_unchanged, walk, at[i]);
    } else if (schema_.additional_properties().has_schema()) {
      for (const auto& [key, member] : value.members())
        tree->Visit(member, old != nullptr ? old->Find(key) : nullptr, is_unchanged, walk,
                    at.Key(key));
    } else {
      tree->Visit(value[property], old != nullptr ? old->Find(property) : nullptr, is_unchanged,
                  walk, at[property]);
    }
  }
}

void RuleTree::Apply(const Rule& rule, const cel::Value& self, const Json* old, Walk& walk,
                     const Path& at) const {
  const ValidationRule& written = *rule.written;
  if (!rule.program.ok()) return at.Invalid(schema_.type(), MessageOf(rule.program.status()));
  if (old == nullptr && rule.program->Reads(kOldSelf) && !written.optional_old_self()) return;
  const std::optional<cel::Value> before =
      old != nullptr ? std::optional(cel::ValueOf(*old, &schema_)) : std::nullopt;
  const std::array values = {self, written.optional_old_self() ? cel::Value::Optional(before)
                                                               : before.value_or(cel::Value())};
  const cel::Value result = rule.program->Run(values, walk.budget);
  if (result.is_true()) return;
  if (result.is_error()) {
    return at.Invalid(schema_.type(),
                      Concat(result.text(), " evaluating rule: ",
                             Trim(written.message().empty() ? written.rule() : written.message())));
  }
  const std::string message =
      cel::ChooseMessage(rule.message, written.message(),
                         Concat("failed rule: ", Trim(written.rule())), values, walk.budget);
  walk.excused != nullptr
      ? Refuse(rule, rule.field_path, message, Path(*walk.excused)[at.ToString()])
      : Refuse(rule, rule.field_path, message, at);
}

void RuleTree::Refuse(const Rule& rule, std::span<const Step> steps, std::string_view message,
                      const Path& at) const {
  if (!steps.empty()) {
    return steps[0].is_key ? Refuse(rule, steps.subspan(1), message, at.Key(steps[0].name))
                           : Refuse(rule, steps.subspan(1), message, at[steps[0].name]);
  }
  const std::string& reason = rule.written->reason();
  if (reason == "FieldValueRequired") return at.Required(message);
  if (reason == "FieldValueForbidden") return at.Forbidden(message);
  if (reason == "FieldValueDuplicate") return at.Report(reason, "Duplicate value", message);
  at.Invalid(schema_.type(), message);
}

}  // namespace muster
