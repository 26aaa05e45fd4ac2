#include <tao/pegtl/contrib/limit_depth.hpp>
#include <tao/pegtl/contrib/parse_tree.hpp>

#include "store/base/text.h"
#include "store/cel/grammar.h"
#include "store/cel/syntax.h"

namespace muster::cel {
namespace {

namespace tree = tao::pegtl::parse_tree;
using enum Syntax::Form;
using Result = absl::StatusOr<Syntax>;

template <typename Rule>
struct Kept : tree::selector<
                  Rule, tree::store_content::on<grammar::Number, grammar::Text, grammar::Name>,
                  tree::remove_content::on<grammar::Maybe, grammar::Arguments, grammar::Reference,
                                           grammar::Item, grammar::ListLiteral, grammar::Entry,
                                           grammar::MapLiteral, grammar::Select, grammar::Index>,
                  tree::fold_one::on<grammar::Member, grammar::Unary, grammar::Product,
                                     grammar::Sum, grammar::Relation, grammar::Conjunction,
                                     grammar::Disjunction, grammar::Expression>> {};
template <typename Rule>
struct Kept<grammar::Operator<Rule>> : tree::store_content {};

template <typename Rule>
struct Limits : tao::pegtl::nothing<Rule> {};
template <>
struct Limits<grammar::Expression> : tao::pegtl::limit_depth<kMostBrackets> {};

Result Convert(const tree::node& node);

Result Make(Syntax::Form form, std::string_view name, std::vector<Syntax> children) {
  Syntax syntax{form, std::string(name), {}, std::move(children)};
  for (const Syntax& child : syntax.children)
    syntax.height = std::max(syntax.height, child.height + 1);
  if (syntax.height > kTallestExpression) return BadInput("the expression is nested too deeply");
  return syntax;
}

std::vector<Syntax> Alone(Syntax only) {
  std::vector<Syntax> list;
  list.push_back(std::move(only));
  return list;
}

Result Literal(absl::StatusOr<Value> value) {
  RETURN_IF_ERROR(value.status());
  return Syntax{.literal = *std::move(value)};
}

bool IsOptional(const tree::node& node) { return node.children.front()->is_type<grammar::Maybe>(); }

absl::Status ConvertAll(const tree::node& parent, std::vector<Syntax>& list) {
  for (const auto& child : parent.children) {
    ASSIGN_OR_RETURN(list.emplace_back(), Convert(*child));
  }
  return absl::OkStatus();
}

Result ConvertReference(const tree::node& node) {
  const std::string_view name = node.children.front()->string_view();
  if (node.children.size() == 1) {
    if (IsOneOf(name, {"true", "false"})) return Literal(name == "true");
    return name == "null" ? Syntax() : Make(kName, name, {});
  }
  std::vector<Syntax> arguments;
  RETURN_IF_ERROR(ConvertAll(*node.children.back(), arguments));
  return Make(kCall, name, std::move(arguments));
}

Result ConvertMap(const tree::node& node) {
  std::vector<Syntax> parts;
  for (const auto& entry : node.children) {
    RETURN_IF_ERROR(ConvertAll(*entry, parts));
    std::swap(parts.back().is_optional_item, parts[parts.size() - 2].is_optional_item);
  }
  return Make(kMap, "", std::move(parts));
}

Result ConvertMember(const tree::node& node) {
  ASSIGN_OR_RETURN(Syntax whole, Convert(*node.children.front()));
  for (size_t i = 1; i < node.children.size(); ++i) {
    const tree::node& step = *node.children[i];
    const tree::node& last = *step.children.back();
    std::vector<Syntax> children = Alone(std::move(whole));
    if (step.is_type<grammar::Index>()) {
      RETURN_IF_ERROR(ConvertAll(step, children));
      children.back().is_optional_item = false;
      ASSIGN_OR_RETURN(whole, Make(kCall, "[]", std::move(children)));
      whole.is_optional = IsOptional(last);
    } else if (last.is_type<grammar::Arguments>()) {
      RETURN_IF_ERROR(ConvertAll(last, children));
      ASSIGN_OR_RETURN(whole,
                       Make(kMethod, step.children.front()->string_view(), std::move(children)));
    } else {
      ASSIGN_OR_RETURN(whole, Make(kSelect, last.string_view(), std::move(children)));
      whole.is_optional = IsOptional(step);
    }
  }
  return whole;
}

Result ConvertUnary(const tree::node& node) {
  const tree::node& operand = *node.children.back();
  size_t signs = node.children.size() - 1;
  // The least integer has no positive twin, so a number takes its sign itself.
  const bool takes_sign =
      operand.is_type<grammar::Number>() && node.children[signs - 1]->string_view() == "-";
  ASSIGN_OR_RETURN(Syntax whole, takes_sign ? Literal(ReadNumber(operand.string_view(), true))
                                            : Convert(operand));
  for (signs -= takes_sign ? 1 : 0; signs > 0; --signs) {
    ASSIGN_OR_RETURN(whole,
                     Make(kCall, node.children[signs - 1]->string_view(), Alone(std::move(whole))));
  }
  return whole;
}

// Operands with operators between them. A run of `&&` or of `||` becomes one call.
Result ConvertChain(const tree::node& node) {
  const bool is_logic =
      node.is_type<grammar::Conjunction>() || node.is_type<grammar::Disjunction>();
  std::vector<Syntax> operands;
  for (size_t i = 0; i < node.children.size(); i += 2) {
    ASSIGN_OR_RETURN(operands.emplace_back(), Convert(*node.children[i]));
    if (i == 0 || (is_logic && i + 1 < node.children.size())) continue;
    ASSIGN_OR_RETURN(Syntax call,
                     Make(kCall, node.children[i - 1]->string_view(), std::move(operands)));
    operands = Alone(std::move(call));
  }
  return std::move(operands.front());
}

Result Convert(const tree::node& node) {
  if (node.is_type<grammar::Number>()) return Literal(ReadNumber(node.string_view(), false));
  if (node.is_type<grammar::Text>()) return Literal(ReadQuoted(node.string_view()));
  if (node.is_type<grammar::Reference>()) return ConvertReference(node);
  if (node.is_type<grammar::MapLiteral>()) return ConvertMap(node);
  if (node.is_type<grammar::Member>()) return ConvertMember(node);
  if (node.is_type<grammar::Unary>()) return ConvertUnary(node);
  if (node.is_type<grammar::Item>()) {
    ASSIGN_OR_RETURN(Syntax item, Convert(*node.children.back()));
    item.is_optional_item = IsOptional(node);
    return item;
  }
  const bool is_list = node.is_type<grammar::ListLiteral>();
  if (!is_list && !node.is_type<grammar::Expression>()) return ConvertChain(node);
  std::vector<Syntax> children;
  RETURN_IF_ERROR(ConvertAll(node, children));
  return Make(is_list ? kList : kCall, "?:", std::move(children));
}

}  // namespace

absl::StatusOr<Syntax> Parse(std::string_view text) {
  if (text.size() > kLongestExpression)
    return BadInput("the expression is longer than {} bytes", kLongestExpression);
  try {
    tao::pegtl::memory_input input(text, "");
    return Convert(*tree::parse<grammar::Whole, Kept, Limits>(input)->children.front());
  } catch (const tao::pegtl::parse_error& error) {
    if (Has(error.message(), "depth")) return BadInput("the expression is nested too deeply");
    const tao::pegtl::position& at = error.positions().front();
    return BadInput("Syntax error at line {}, column {}: unexpected {}", at.line, at.column,
                    at.byte < text.size() ? Quoted(Shortened(text.substr(at.byte), 20)) : "end");
  }
}

}  // namespace muster::cel
