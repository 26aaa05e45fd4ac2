// Lists, sets, maps and optionals.
#include <bit>
#include <numeric>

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

void Flatten(const List& list, int64_t depth, Meter& meter, std::vector<Value>& out) {
  for (Value& item : ItemsOf(list, meter))
    item.is(Kind::kList) && depth > 0 ? Flatten(item.list(), depth - 1, meter, out)
                                      : out.push_back(std::move(item));
}

Value Slice(Call call) {
  const int64_t start = call[1].integer();
  const int64_t end = call[2].integer();
  const std::vector<Value> items = ItemsOf(call[0].list(), call.meter);
  if (start < 0 || start > end || end > std::ssize(items))
    return Value::Error("index out of range");
  return Value::ListOf({items.begin() + start, items.begin() + end});
}

Value Distinct(Call call) {
  std::vector<Value> kept;
  for (Value& item : ItemsOf(call[0].list(), call.meter)) {
    const auto is_same = [&](const Value& each) {
      return call.meter.left() < 0 || Equal(each, item, call.meter);
    };
    if (std::ranges::none_of(kept, is_same)) kept.push_back(std::move(item));
  }
  return Value::ListOf(std::move(kept));
}

Value Range(Call call) {
  const int64_t count = std::clamp<int64_t>(call[0].integer(), 0, INT32_MAX);
  if (!call.meter.Charge(count * Meter::kStep)) return Value::OutOfBudget();
  std::vector<Value> items;
  items.reserve(count);
  for (int64_t i = 0; i < count; ++i) items.emplace_back(i);
  return Value::ListOf(std::move(items));
}

void AddLists(Library& library) {
  library.Add("size(list(A)) int; list(A):size() int",
              [](Call call) { return call[0].list().size(); });
  library.Add("size(map(A,B)) int; map(A,B):size() int",
              [](Call call) { return call[0].map().size(); });
  library.Add("list(A):slice(int,int) list(A)", Slice);
  library.Add("list(A):distinct() list(A)", Distinct);
  library.Add("lists.range(int) list(int)", Range);
  library.Add("list(A):reverse() list(A)", [](Call call) {
    std::vector<Value> items = ItemsOf(call[0].list(), call.meter);
    std::ranges::reverse(items);
    return Value::ListOf(std::move(items));
  });
  library.Add("list(A):sort() list(A)", [](Call call) {
    const std::vector<Value> items = ItemsOf(call[0].list(), call.meter);
    return SortedBy(items, items, call.meter);
  });
  library.Add("list(list(A)):flatten() list(A); list(dyn):flatten(int) list(dyn)", [](Call call) {
    std::vector<Value> items;
    Flatten(call[0].list(), call.size() > 1 ? call[1].integer() : 1, call.meter, items);
    return Value::ListOf(std::move(items));
  });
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

Value SortedBy(std::vector<Value> items, const std::vector<Value>& keys, Meter& meter) {
  for (const Value& key : keys) {
    if (key.kind() != keys[0].kind() || Compare(key, key) != std::partial_ordering::equivalent)
      return Value::Error("the items to sort must be of one type that has an order");
    const int64_t size = key.is(Kind::kString) || key.is(Kind::kBytes) ? std::ssize(key.text()) : 0;
    if (!meter.Charge((size / Meter::kStep + 1) *
                      static_cast<int64_t>(std::bit_width(keys.size()))))
      return Value::OutOfBudget();
  }
  std::vector<size_t> order(items.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](size_t left, size_t right) {
    return std::is_lt(*Compare(keys[left], keys[right]));
  });
  std::vector<Value> sorted;
  sorted.reserve(items.size());
  for (const size_t place : order) sorted.push_back(std::move(items[place]));
  return Value::ListOf(std::move(sorted));
}

void AddCollections(Library& library) {
  AddLists(library);
  AddOptionals(library);
}

}  // namespace muster::cel
