#include <absl/container/inlined_vector.h>

#include "store/base/text.h"
#include "store/cel/node.h"

namespace muster::cel {
namespace {

using Form = Node::Form;
using Kind = Value::Kind;

bool Takes(const Type& parameter, const Value& argument) {
  return parameter.is_variable() || parameter.is_dyn() || parameter.name == argument.type_name() ||
         (parameter.name == Library::kPattern && argument.is(Kind::kString));
}

Value AsCondition(Value value) {
  return value.is(Kind::kBool) || value.is_error() ? std::move(value) : NoSuchOverload();
}

// Nothing if there is no such item, and an error if `from` can have none.
std::optional<Value> Lookup(const Value& from, const Value& key, Meter& meter) {
  if (key.is(Kind::kString)) meter.Charge(std::ssize(key.text()) / Meter::kStep);
  if (from.is(Kind::kMap)) return from.map().Find(key);
  if (!from.is(Kind::kList) || !key.is_number()) return NoSuchOverload();
  if (Compare(key, int64_t{0}) == std::partial_ordering::less ||
      Compare(key, from.list().size()) != std::partial_ordering::less)
    return std::nullopt;
  const int64_t index = key.is(Kind::kInt)    ? key.integer()
                        : key.is(Kind::kUint) ? static_cast<int64_t>(key.natural())
                                              : static_cast<int64_t>(key.real());
  return Equal(key, index, meter) ? from.list().At(index) : NoSuchOverload();
}

class Evaluator {
 public:
  Evaluator(std::span<Value> slots, Meter& meter) : slots_(slots), meter_(meter) {}

  Value Run(const Node& node) {
    if (node.form == Form::kConstant)
      return meter_.Charge(1) ? node.constant : Value::OutOfBudget();
    if (!meter_.Charge(node.form == Form::kVariable ? 1 : Meter::kStep))
      return Value::OutOfBudget();
    switch (node.form) {
      case Form::kVariable:
        return slots_[node.slot];
      case Form::kSelect:
      case Form::kHas:
      case Form::kIndex:
        return Access(node);
      case Form::kCall:
        return Invoke(node);
      case Form::kAnd:
      case Form::kOr:
        return Decide(node.form == Form::kOr, std::ssize(node.children),
                      [&](int64_t i) { return Run(node.children[i]); });
      case Form::kChoice: {
        Value condition = AsCondition(Run(node.children[0]));
        return condition.is_error() ? condition : Run(node.children[condition.boolean() ? 1 : 2]);
      }
      case Form::kList:
      case Form::kMap:
        return Build(node);
      case Form::kOrElse:
      case Form::kOrValue:
      case Form::kOptMap:
      case Form::kOptFlatMap:
        return Unwrap(node);
      default:
        return Comprehend(node);
    }
  }

 private:
  // One `decisive` operand settles it, even beside an error.
  template <typename Operand>
  Value Decide(bool decisive, int64_t count, Operand operand) {
    Value result = !decisive;
    for (int64_t i = 0; i < count && meter_.left() >= 0; ++i) {
      Value each = AsCondition(operand(i));
      if (!each.is_error() && each.boolean() == decisive) return each;
      if (each.is_error() && !result.is_error()) result = std::move(each);
    }
    return result;
  }

  // Once a chain has passed an optional, the rest of it is optional too.
  Value Access(const Node& node) {
    const Value whole = Run(node.children[0]);
    const Value key = node.form == Form::kIndex ? Run(node.children[1]) : Value();
    if (whole.is_error() || key.is_error()) return whole.is_error() ? whole : key;
    const Value* from = whole.is(Kind::kOptional) ? whole.held() : &whole;
    const bool is_optional = node.is_optional || from != &whole;
    std::optional<Value> found;
    if (from != nullptr && node.form == Form::kIndex) {
      found = Lookup(*from, key, meter_);
    } else if (from != nullptr && from->is(Kind::kMap)) {
      found = from->map().Field(node.constant.text());
    }
    if (node.form == Form::kHas)
      return found && found->is_error() ? *found : Value(found.has_value());
    if (is_optional) return Value::Optional(std::move(found));
    if (found) return *std::move(found);
    return Value::Error(Concat(
        whole.is(Kind::kList) ? "index out of bounds: " : "no such key: ",
        Shortened(TextOf(node.form == Form::kIndex ? key : node.constant).value_or(""), 100)));
  }

  Value Invoke(const Node& node) {
    absl::InlinedVector<Value, 3> arguments;
    for (const Node& child : node.children) {
      if (arguments.emplace_back(Run(child)).is_error()) return std::move(arguments.back());
    }
    for (const Overload* overload : node.overloads) {
      if (!std::ranges::equal(
              overload->parameters, arguments,
              [](const TypePtr& type, const Value& each) { return Takes(*type, each); }))
        continue;
      for (size_t i = 0; i < arguments.size(); ++i) {
        Value& each = arguments[i];
        if (!each.is(Kind::kString) && !each.is(Kind::kBytes)) continue;
        if (overload->quirk != Overload::Quirk::kMetersItself &&
            !meter_.Charge(std::ssize(each.text())))
          return Value::OutOfBudget();
        if (overload->parameters[i]->name == Library::kPattern)
          each = CompilePattern(each.text(), meter_);
        if (each.is_error()) return std::move(each);
      }
      return overload->run({arguments, meter_});
    }
    return NoSuchOverload();
  }

  Value Build(const Node& node) {
    meter_.Charge(std::ssize(node.children) * Meter::kStep);
    std::vector<Value> items;
    Value::Entries entries;
    for (size_t i = 0; i < node.children.size(); ++i) {
      const Value key = node.form == Form::kMap ? Run(node.children[i++]) : Value();
      Value item = key.is_error() ? key : Run(node.children[i]);
      if (item.is_error()) return item;
      if (node.children[i].is_optional_item) {
        if (!item.is(Kind::kOptional)) return NoSuchOverload();
        if (item.held() == nullptr) continue;
        item = Value(*item.held());
      }
      node.form == Form::kMap ? void(entries.emplace_back(key, std::move(item)))
                              : items.push_back(std::move(item));
    }
    return node.form == Form::kMap ? MapOf(std::move(entries)) : Value::ListOf(std::move(items));
  }

  Value MapOf(Value::Entries entries) {
    for (const auto& [key, value] : entries) {
      if (key.is(Kind::kString) && !meter_.Charge(std::ssize(key.text())))
        return Value::OutOfBudget();
    }
    return Value::MapOf(std::move(entries));
  }

  Value Unwrap(const Node& node) {
    Value optional = Run(node.children[0]);
    if (!optional.is(Kind::kOptional)) return optional.is_error() ? optional : NoSuchOverload();
    const Value* held = optional.held();
    if (node.form == Form::kOrElse) return held != nullptr ? optional : Run(node.children[1]);
    if (node.form == Form::kOrValue) return held != nullptr ? *held : Run(node.children[1]);
    if (held == nullptr) return optional;
    slots_[node.slot] = *held;
    Value result = Run(node.children[1]);
    return node.form == Form::kOptMap ? Value::Optional(std::move(result)) : result;
  }

  // Sets the variables for one round, and returns the key, the index, or with one variable the
  // item.
  Value Enter(const Node& node, const Value& range, int64_t index) {
    auto [key, item] = range.is(Kind::kMap) ? range.map().At(index)
                                            : std::pair(Value(index), range.list().At(index));
    if (!node.has_two_variables) return slots_[node.slot] = range.is(Kind::kMap) ? key : item;
    slots_[node.slot + 1] = std::move(item);
    return slots_[node.slot] = key;
  }

  Value Comprehend(const Node& node) {
    Value range = Run(node.children[0]);
    if (!range.is(Kind::kList) && !range.is(Kind::kMap))
      return range.is_error() ? range : NoSuchOverload();
    const int64_t count = range.is(Kind::kMap) ? range.map().size() : range.list().size();
    if (node.form == Form::kAll || node.form == Form::kExists) {
      return Decide(node.form == Form::kExists, count, [&](int64_t i) {
        Enter(node, range, i);
        return Run(node.children[1]);
      });
    }
    const bool only_filters = node.form == Form::kFilter || node.form == Form::kExistsOne;
    std::vector<Value> keys;
    std::vector<Value> results;
    for (int64_t i = 0; i < count; ++i) {
      Value key = Enter(node, range, i);
      if (only_filters || node.children.size() == 3) {
        Value passes = AsCondition(Run(node.children[1]));
        if (passes.is_error()) return passes;
        if (!passes.boolean()) continue;
      }
      if (!meter_.Charge(2 * Meter::kStep)) return Value::OutOfBudget();
      keys.push_back(std::move(key));
      if (!only_filters && results.emplace_back(Run(node.children.back())).is_error())
        return results.back();
    }
    return Gather(node.form, std::move(keys), std::move(results));
  }

  Value Gather(Form form, std::vector<Value> keys, std::vector<Value> results) {
    if (form == Form::kExistsOne) return keys.size() == 1;
    if (form == Form::kFilter) return Value::ListOf(std::move(keys));
    if (form == Form::kToList) return Value::ListOf(std::move(results));
    Value::Entries entries;
    for (size_t i = 0; i < keys.size(); ++i) {
      if (form == Form::kToMap) {
        entries.emplace_back(std::move(keys[i]), std::move(results[i]));
        continue;
      }
      if (!results[i].is(Kind::kMap)) return NoSuchOverload();
      const Map& part = results[i].map();
      if (!meter_.Charge(part.size() * 2 * Meter::kStep)) return Value::OutOfBudget();
      for (int64_t j = 0; j < part.size(); ++j) entries.push_back(part.At(j));
    }
    return MapOf(std::move(entries));
  }

  std::span<Value> slots_;
  Meter& meter_;
};

}  // namespace

Value Evaluate(const Node& node, std::span<Value> slots, Meter& meter) {
  Value result = Evaluator(slots, meter).Run(node);
  return meter.left() >= 0 ? std::move(result) : Value::OutOfBudget();
}

}  // namespace muster::cel
