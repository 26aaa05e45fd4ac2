#include "store/cel/checker.h"

#include "store/base/text.h"

namespace muster::cel {
namespace {

using Form = Node::Form;
using Written = Syntax::Form;

TypePtr OptionalOf(TypePtr type) { return Type::Of("optional_type", {std::move(type)}); }
bool IsOptional(const TypePtr& type) { return type->name == "optional_type"; }
const TypePtr& Unwrapped(const TypePtr& type) {
  return IsOptional(type) ? type->parameters[0] : type;
}
bool Suits(const TypePtr& type, std::string_view wanted) {
  return type->is_dyn() || type->name == wanted;
}

absl::Status Undeclared(std::string_view name) {
  return BadInput("undeclared reference to '{}'", Shortened(name, 100));
}

// The type that `google.protobuf.Timestamp` or the like names, or nothing.
std::string_view QualifiedType(const Syntax& select) {
  const Syntax& package = select.children[0];
  if (package.form != Written::kSelect || package.name != "protobuf" ||
      package.children[0].form != Written::kName || package.children[0].name != "google")
    return "";
  return select.name == "Timestamp" ? "timestamp" : select.name == "Duration" ? "duration" : "";
}

// Returns its result, or nullptr if it does not take these.
TypePtr Apply(const Overload& overload, std::span<const Node> arguments) {
  if (overload.parameters.size() != arguments.size()) return nullptr;
  Bindings bindings;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const TypePtr& parameter = overload.parameters[i];
    if (!(parameter->name == Library::kPattern ? Suits(arguments[i].type, "string")
                                               : bindings.Bind(parameter, arguments[i].type)))
      return nullptr;
  }
  return bindings.Resolve(overload.result);
}

}  // namespace

absl::Status NoMatchingOverload(std::string_view name, std::span<const Node> arguments) {
  std::vector<std::string> types;
  for (const Node& each : arguments.first(std::min<size_t>(arguments.size(), 8)))
    types.push_back(each.type->ToString());  // NOLINT(performance-inefficient-vector-operation)
  return BadInput("found no matching overload for '{}' applied to '({})'", name,
                  muster::Join(types, ", "));
}

Checker::Checker(const Library& library, std::span<const Variable> variables)
    : library_(library),
      scope_(variables.begin(), variables.end()),
      is_read_(variables.size()),
      most_slots_(variables.size()) {}

Checker::Result Checker::Check(const Syntax& syntax) {
  switch (syntax.form) {
    case Written::kLiteral:
      return Node{.type = Type::Named(syntax.literal.type_name()), .constant = syntax.literal};
    case Written::kName:
      return CheckName(syntax);
    case Written::kSelect:
      return CheckSelect(syntax, Form::kSelect);
    case Written::kList:
    case Written::kMap:
      return CheckCollection(syntax, false);
    default:
      return CheckCall(syntax);
  }
}

std::optional<Node> Checker::FindVariable(std::string_view name) {
  for (size_t slot = scope_.size(); slot-- > 0;) {
    if (scope_[slot].name != name) continue;
    if (slot < is_read_.size()) is_read_[slot] = true;
    return Node{.form = Form::kVariable, .type = scope_[slot].type, .slot = static_cast<int>(slot)};
  }
  return std::nullopt;
}

Checker::Result Checker::CheckName(const Syntax& syntax) {
  if (std::optional<Node> variable = FindVariable(syntax.name)) return *std::move(variable);
  for (const std::string_view type : {"bool", "int", "uint", "double", "string", "bytes", "list",
                                      "map", "null_type", "optional_type", "type"}) {
    if (type == syntax.name)
      return Node{.type = Type::Named("type"), .constant = Value::View(type, Value::Kind::kType)};
  }
  return Undeclared(syntax.name);
}

Checker::Result Checker::CheckSelect(const Syntax& syntax, Form form) {
  if (const std::string_view type = QualifiedType(syntax); !type.empty())
    return Node{.type = Type::Named("type"), .constant = Value::View(type, Value::Kind::kType)};
  if (const Syntax& from = syntax.children[0];
      from.form == Written::kName && form == Form::kSelect) {
    if (std::optional<Node> variable = FindVariable(Concat(from.name, ".", syntax.name)))
      return *std::move(variable);
  }
  Node node{.form = form, .constant = syntax.name, .is_optional = syntax.is_optional};
  ASSIGN_OR_RETURN(node.children.emplace_back(), Check(syntax.children[0]));
  const TypePtr& from = Unwrapped(node.children[0].type);
  if (from->fields) {
    node.type = from->fields(syntax.name);
    if (node.type == nullptr) return BadInput("undefined field '{}'", Shortened(syntax.name, 100));
  } else if (from->is_dyn() || (from->name == "map" && Suits(from->parameters[0], "string"))) {
    node.type = from->is_dyn() ? Type::Named(Type::kDyn) : from->parameters[1];
  } else {
    return BadInput("type '{}' does not support field selection", from->ToString());
  }
  if (node.is_optional || IsOptional(node.children[0].type)) node.type = OptionalOf(node.type);
  if (form == Form::kHas) node.type = Type::Named("bool");
  return node;
}

Checker::Result Checker::CheckIndex(const Syntax& syntax) {
  Node node{.form = Form::kIndex, .is_optional = syntax.is_optional};
  for (const Syntax& child : syntax.children) {
    ASSIGN_OR_RETURN(node.children.emplace_back(), Check(child));
  }
  const TypePtr& from = Unwrapped(node.children[0].type);
  const TypePtr& key = node.children[1].type;
  if (!from->is_dyn() && !(from->name == "list" && Suits(key, "int")) &&
      !(from->name == "map" && Join(from->parameters[0], key) != nullptr))
    return NoMatchingOverload("_[_]", node.children);
  node.type = from->is_dyn() ? Type::Named(Type::kDyn) : from->parameters.back();
  if (node.is_optional || IsOptional(node.children[0].type)) node.type = OptionalOf(node.type);
  return node;
}

Checker::Result Checker::CheckCollection(const Syntax& syntax, bool may_mix) {
  const bool is_map = syntax.form == Written::kMap;
  Node node{.form = is_map ? Form::kMap : Form::kList};
  std::vector<TypePtr> parameters(is_map ? 2 : 1, Type::Named(Type::kOpen));
  for (const Syntax& child : syntax.children) {
    TypePtr& common = parameters[node.children.size() % parameters.size()];
    const bool is_collection = child.form == Written::kList || child.form == Written::kMap;
    ASSIGN_OR_RETURN(Node item, is_collection ? CheckCollection(child, may_mix) : Check(child));
    item.is_optional_item = child.is_optional_item;
    if (item.is_optional_item && !Suits(item.type, "optional_type"))
      return BadInput("expected an optional but found '{}'", item.type->ToString());
    const TypePtr& type = item.is_optional_item ? Unwrapped(item.type) : item.type;
    const TypePtr joined = Join(common, type);
    const auto is_settled = [](const TypePtr& each) {
      return each->name != Type::kOpen && !Has(each->ToString(), "_)");
    };
    const bool differs =
        is_settled(common) && is_settled(type) && common->ToString() != type->ToString();
    if ((joined == nullptr || differs) && !may_mix)
      return BadInput("expected type '{}' but found '{}'", common->ToString(), type->ToString());
    common = joined != nullptr ? joined : Type::Named(Type::kDyn);
    node.children.push_back(std::move(item));
  }
  node.type = Type::Of(is_map ? "map" : "list", std::move(parameters));
  return Fold(std::move(node), false);
}

Checker::Result Checker::CheckLogic(const Syntax& syntax) {
  Node node{.form = syntax.name == "&&"   ? Form::kAnd
                    : syntax.name == "||" ? Form::kOr
                                          : Form::kChoice,
            .type = Type::Named("bool")};
  for (const Syntax& child : syntax.children) {
    ASSIGN_OR_RETURN(node.children.emplace_back(), Check(child));
  }
  const bool is_choice = node.form == Form::kChoice;
  if (is_choice) node.type = Join(node.children[1].type, node.children[2].type);
  const auto conditions = std::span(node.children).first(is_choice ? 1 : node.children.size());
  if (node.type == nullptr ||
      !std::ranges::all_of(conditions, [](const Node& each) { return Suits(each.type, "bool"); }))
    return NoMatchingOverload(syntax.name, node.children);
  return node;
}

Checker::Result Checker::CheckCall(const Syntax& syntax) {
  const std::span<const Syntax> children = syntax.children;
  if (syntax.form == Written::kCall) {
    if (IsOneOf(syntax.name, {"&&", "||", "?:"})) return CheckLogic(syntax);
    if (syntax.name == "[]") return CheckIndex(syntax);
    if (syntax.name != "has") return CheckFunction(syntax.name, false, children);
    if (children.size() != 1 || children[0].form != Written::kSelect || children[0].is_optional)
      return BadInput("invalid argument to has() macro");
    return CheckSelect(children[0], Form::kHas);
  }
  if (children[0].form == Written::kName) {
    const std::string qualified = Concat(children[0].name, ".", syntax.name);
    if (!library_.Find(qualified).empty())
      return CheckFunction(qualified, false, children.subspan(1));
  }
  std::optional<Result> macro = CheckMacro(syntax);
  return macro ? *std::move(macro) : CheckFunction(syntax.name, true, children);
}

Checker::Result Checker::CheckFunction(std::string_view name, bool is_method,
                                       std::span<const Syntax> arguments) {
  const std::span<const Overload> overloads = library_.Find(name);
  if (overloads.empty()) return Undeclared(name);
  Node node{.form = Form::kCall};
  for (const Syntax& argument : arguments) {
    const bool may_mix =
        overloads[0].quirk == Overload::Quirk::kMixesTypes && argument.form == Written::kList;
    ASSIGN_OR_RETURN(node.children.emplace_back(),
                     may_mix ? CheckCollection(argument, true) : Check(argument));
  }
  for (const Overload& overload : overloads) {
    const TypePtr result =
        overload.is_method == is_method ? Apply(overload, node.children) : nullptr;
    if (result == nullptr) continue;
    node.overloads.push_back(&overload);
    const TypePtr joined = node.type == nullptr ? result : Join(node.type, result);
    node.type = joined != nullptr ? joined : Type::Named(Type::kDyn);
  }
  if (node.overloads.empty()) return NoMatchingOverload(name, node.children);
  const Overload& first = *node.overloads[0];
  if (first.quirk == Overload::Quirk::kMixesTypes)
    RETURN_IF_ERROR(CheckClauses(node.children[0], node.children[1]));
  for (size_t i = 0; i < node.children.size(); ++i) {
    Value& constant = node.children[i].constant;
    if (first.parameters[i]->name != Library::kPattern ||
        node.children[i].form != Form::kConstant || !constant.is(Value::Kind::kString))
      continue;
    constant = CompilePattern(constant.text(), meter_);
    if (constant.is_error()) return BadInput("invalid {} argument: {}", name, constant.text());
  }
  return Fold(std::move(node), first.quirk == Overload::Quirk::kChecksLiterals);
}

Checker::Result Checker::Fold(Node node, bool refuses_error) {
  if (!std::ranges::all_of(node.children,
                           [](const Node& each) { return each.form == Form::kConstant; }))
    return node;
  Value value = Evaluate(node, {}, meter_);
  if (!value.is_error()) return Node{.type = std::move(node.type), .constant = std::move(value)};
  if (refuses_error) return BadInput("{}", value.text());
  return node;
}

}  // namespace muster::cel
