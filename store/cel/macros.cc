// The methods whose arguments are not simply evaluated first.
#include <array>

#include "store/base/text.h"
#include "store/cel/checker.h"

namespace muster::cel {
namespace {

using Form = Node::Form;

struct Macro {
  std::string_view name;
  size_t arguments;
  size_t variables;
  Form form;
};

constexpr auto kMacros = std::to_array<Macro>({
    {"all", 2, 1, Form::kAll},
    {"all", 3, 2, Form::kAll},
    {"exists", 2, 1, Form::kExists},
    {"exists", 3, 2, Form::kExists},
    {"exists_one", 2, 1, Form::kExistsOne},
    {"exists_one", 3, 2, Form::kExistsOne},
    {"existsOne", 3, 2, Form::kExistsOne},
    {"filter", 2, 1, Form::kFilter},
    {"map", 2, 1, Form::kToList},
    {"map", 3, 1, Form::kToList},
    {"transformList", 3, 2, Form::kToList},
    {"transformList", 4, 2, Form::kToList},
    {"transformMap", 3, 2, Form::kToMap},
    {"transformMap", 4, 2, Form::kToMap},
    {"transformMapEntry", 3, 2, Form::kToEntries},
    {"transformMapEntry", 4, 2, Form::kToEntries},
    {"optMap", 2, 1, Form::kOptMap},
    {"optFlatMap", 2, 1, Form::kOptFlatMap},
});

// Empty if the macro cannot range over that.
std::vector<TypePtr> VariableTypes(Form form, const TypePtr& range, size_t count) {
  if (range->is_dyn()) return {count, Type::Named(Type::kDyn)};
  if (form == Form::kOptMap || form == Form::kOptFlatMap)
    return range->name == "optional_type" ? range->parameters : std::vector<TypePtr>();
  if (range->name == "map") return {range->parameters.begin(), range->parameters.begin() + count};
  if (range->name != "list") return {};
  return count == 1 ? range->parameters : std::vector{Type::Named("int"), range->parameters[0]};
}

// Returns nullptr if the body is not of a type that the macro can use.
TypePtr ResultType(Form form, const TypePtr& first_variable, const TypePtr& body) {
  const auto need = [&](std::string_view name, TypePtr result) {
    return body->is_dyn() || body->name == name ? std::move(result) : nullptr;
  };
  switch (form) {
    case Form::kOptMap:
      return Type::Of("optional_type", {body});
    case Form::kOptFlatMap:
      return need("optional_type", body);
    case Form::kFilter:
      return need("bool", Type::Of("list", {first_variable}));
    case Form::kToList:
      return Type::Of("list", {body});
    case Form::kToMap:
      return Type::Of("map", {first_variable, body});
    case Form::kToEntries:
      return need("map", body);
    default:
      return need("bool", Type::Named("bool"));
  }
}

}  // namespace

std::optional<Checker::Result> Checker::CheckMacro(const Syntax& syntax) {
  const size_t arguments = syntax.children.size() - 1;
  if (arguments == 1 && IsOneOf(syntax.name, {"or", "orValue"})) return CheckFallback(syntax);
  for (const Macro& macro : kMacros) {
    if (macro.name == syntax.name && macro.arguments == arguments)
      return CheckComprehension(syntax, macro.form, macro.variables);
  }
  return std::nullopt;
}

Checker::Result Checker::CheckComprehension(const Syntax& syntax, Form form, size_t variables) {
  Node node{
      .form = form, .slot = static_cast<int>(scope_.size()), .has_two_variables = variables == 2};
  ASSIGN_OR_RETURN(node.children.emplace_back(), Check(syntax.children[0]));
  const std::vector<TypePtr> types = VariableTypes(form, node.children[0].type, variables);
  if (types.empty()) return NoMatchingOverload(syntax.name, node.children);
  for (size_t i = 0; i < variables; ++i) {
    const Syntax& variable = syntax.children[i + 1];
    if (variable.form != Syntax::Form::kName || (i == 1 && variable.name == scope_.back().name))
      return BadInput("the variables of {}() must be simple names that differ", syntax.name);
    scope_.push_back({variable.name, types[i]});
  }
  most_slots_ = std::max(most_slots_, scope_.size());
  for (const Syntax& body : std::span(syntax.children).subspan(1 + variables)) {
    ASSIGN_OR_RETURN(node.children.emplace_back(), Check(body));
  }
  scope_.resize(node.slot);
  node.type = ResultType(form, types[0], node.children.back().type);
  const bool has_bad_filter = node.children.size() == 3 &&
                              ResultType(Form::kFilter, types[0], node.children[1].type) == nullptr;
  if (node.type == nullptr || has_bad_filter) return NoMatchingOverload(syntax.name, node.children);
  return node;
}

Checker::Result Checker::CheckFallback(const Syntax& syntax) {
  const bool unwraps = syntax.name == "orValue";
  Node node{.form = unwraps ? Form::kOrValue : Form::kOrElse};
  for (const Syntax& child : syntax.children) {
    ASSIGN_OR_RETURN(node.children.emplace_back(), Check(child));
  }
  const TypePtr optional = Type::Named("optional_type(A)");
  const TypePtr& fallback = unwraps ? optional->parameters[0] : optional;
  Bindings bindings;
  if (!bindings.Bind(optional, node.children[0].type) ||
      !bindings.Bind(fallback, node.children[1].type))
    return NoMatchingOverload(syntax.name, node.children);
  node.type = bindings.Resolve(fallback);
  return node;
}

}  // namespace muster::cel
