#include "store/cel/type.h"

#include "store/base/text.h"

namespace muster::cel {
namespace {

TypePtr Take(std::string_view& text) {
  const std::string_view name = text.substr(0, text.find_first_of("(),"));
  text.remove_prefix(name.size());
  std::vector<TypePtr> parameters;
  if (ConsumePrefix(text, "(")) {
    while (!ConsumePrefix(text, ")")) {
      parameters.push_back(Take(text));
      ConsumePrefix(text, ",");
    }
  }
  return Type::Of(name, std::move(parameters));
}

bool MayBeNull(const Type& type) {
  return !IsOneOf(type.name, {"bool", "int", "uint", "double", "string", "bytes", "list", "map"});
}

}  // namespace

TypePtr Type::Named(std::string_view text) { return Take(text); }

TypePtr Type::Of(std::string_view name, std::vector<TypePtr> parameters) {
  constexpr int kMostWeight = 64;
  int weight = 1;
  for (const TypePtr& each : parameters) weight += each->weight;
  if (weight > kMostWeight) return Of(kDyn, {});
  return std::make_shared<const Type>(Type{std::string(name), std::move(parameters), {}, weight});
}

TypePtr Type::Object(std::string name, Fields fields) {
  return std::make_shared<const Type>(Type{std::move(name), {}, std::move(fields)});
}

std::string Type::ToString() const {
  if (fields) return "object";
  std::vector<std::string> inner;
  inner.reserve(parameters.size());
  for (const TypePtr& each : parameters) inner.push_back(each->ToString());
  return inner.empty() ? name : Concat(name, "(", muster::Join(inner, ", "), ")");
}

TypePtr Join(const TypePtr& left, const TypePtr& right) {
  if (left->name == Type::kOpen || right->name == Type::kDyn) return right;
  if (right->name == Type::kOpen || left->name == Type::kDyn) return left;
  if (left->name == "null_type" && MayBeNull(*right)) return right;
  if (right->name == "null_type" && MayBeNull(*left)) return left;
  if (left->name != right->name) return nullptr;
  if (left->parameters.empty()) return left;
  std::vector<TypePtr> parameters;
  parameters.reserve(left->parameters.size());
  for (size_t i = 0; i < left->parameters.size(); ++i) {
    if (parameters.emplace_back(Join(left->parameters[i], right->parameters[i])) == nullptr)
      return nullptr;
  }
  return Type::Of(left->name, std::move(parameters));
}

bool Bindings::Bind(const TypePtr& parameter, const TypePtr& argument) {
  if (parameter->is_variable()) {
    for (auto& [letter, type] : bound_) {
      if (letter == parameter->name[0]) return (type = Join(type, argument)) != nullptr;
    }
    bound_.emplace_back(parameter->name[0], argument);
    return true;
  }
  if (parameter->is_dyn()) return true;
  if (!argument->is_dyn() && parameter->name != argument->name) return false;
  for (size_t i = 0; i < parameter->parameters.size(); ++i) {
    if (!Bind(parameter->parameters[i], argument->is_dyn() ? argument : argument->parameters[i]))
      return false;
  }
  return true;
}

TypePtr Bindings::Resolve(const TypePtr& type) const {
  if (type->is_variable()) {
    const auto found =
        std::ranges::find(bound_, type->name[0], &decltype(bound_)::value_type::first);
    return found != bound_.end() ? found->second : Type::Named(Type::kOpen);
  }
  if (type->parameters.empty()) return type;
  std::vector<TypePtr> parameters = type->parameters;
  for (TypePtr& each : parameters) each = Resolve(each);
  return Type::Of(type->name, std::move(parameters));
}

}  // namespace muster::cel
