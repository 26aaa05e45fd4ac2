// Lists, sets, maps and optionals.

#include "store/cel/node.h"

namespace muster::cel {
namespace {

using Kind = Value::Kind;

bool Covers(const Value& whole, const Value& part, Meter& meter) {
  return std::ranges::all_of(ItemsOf(part.list(), meter), [&](const Value& each) {
    return IndexOf(whole.list(), each, meter) >= 0;
  });
}

bool IsZero(const Value& value, Meter& meter) {
  if (value.is(Kind::kString) || value.is(Kind::kBytes)) return value.text().empty();
  if (value.is(Kind::kList)) return value.list().size() == 0;
  if (value.is(Kind::kMap)) return value.map().size() == 0;
  return std::ranges::any_of(std::array{Value(), Value(false), Value(0.0), Value::Duration({})},
                             [&](const Value& zero) { return Equal(value, zero, meter); });
}

void AddLists(Library& library) {
  library.Add("size(list(A)) int; list(A):size() int",
              [](Call call) { return call[0].list().size(); });
  library.Add("size(map(A,B)) int; map(A,B):size() int",
              [](Call call) { return call[0].map().size(); });
  library.Add("sets.contains(list(A),list(A)) bool",
              [](Call call) { return Covers(call[0], call[1], call.meter); });
  library.Add("sets.equivalent(list(A),list(A)) bool", [](Call call) {
    return Covers(call[0], call[1], call.meter) && Covers(call[1], call[0], call.meter);
  });
  library.Add("sets.intersects(list(A),list(A)) bool", [](Call call) {
    return std::ranges::any_of(ItemsOf(call[1].list(), call.meter), [&](const Value& each) {
      return IndexOf(call[0].list(), each, call.meter) >= 0;
    });
  });
}

void AddOptionals(Library& library) {
  library.Add("optional.none() optional_type(A)", [](Call) { return Value::Optional({}); });
  library.Add("optional.of(A) optional_type(A)",
              [](Call call) { return Value::Optional(call[0]); });
  library.Add("optional.ofNonZeroValue(A) optional_type(A)", [](Call call) {
    return Value::Optional(IsZero(call[0], call.meter) ? std::nullopt : std::optional(call[0]));
  });
  library.Add("optional_type(A):hasValue() bool",
              [](Call call) { return call[0].held() != nullptr; });
  library.Add("optional_type(A):value() A", [](Call call) {
    return call[0].held() != nullptr ? *call[0].held()
                                     : Value::Error("optional.none() dereference");
  });
  library.Add("list(A):first() optional_type(A)", [](Call call) {
    const List& list = call[0].list();
    return Value::Optional(list.size() > 0 ? std::optional(list.At(0)) : std::nullopt);
  });
  library.Add("list(A):last() optional_type(A)", [](Call call) {
    const List& list = call[0].list();
    return Value::Optional(list.size() > 0 ? std::optional(list.At(list.size() - 1))
                                           : std::nullopt);
  });
  library.Add(
      "optional.unwrap(list(optional_type(A))) list(A); list(optional_type(A)):unwrapOpt() list(A)",
      [](Call call) {
        std::vector<Value> held;
        for (const Value& item : ItemsOf(call[0].list(), call.meter)) {
          if (!item.is(Kind::kOptional)) return NoSuchOverload();
          if (item.held() != nullptr) held.push_back(*item.held());
        }
        return Value::ListOf(std::move(held));
      });
}

}  // namespace

void AddCollections(Library& library) {
  AddLists(library);
  AddOptionals(library);
}

}  // namespace muster::cel
