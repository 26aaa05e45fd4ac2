#include "store/base/text.h"
#include "store/cel/kubernetes/library.h"

namespace muster::cel {
namespace {

// Visits the order of each item against the one that `visit` last returned true for.
template <typename Visit>
Value Scan(Call call, Visit visit) {
  const std::vector<Value> items = ItemsOf(call[0].list(), call.meter);
  if (items.empty()) return Value::Error("the list is empty");
  const Value* kept = items.data();
  for (const Value& item : items) {
    if (item.is(Value::Kind::kString) && !call.meter.Charge(std::ssize(item.text())))
      return Value::OutOfBudget();
    const std::optional<std::partial_ordering> order = Compare(item, *kept);
    if (!order) return NoSuchOverload();
    if (visit(*order)) kept = &item;
  }
  return *kept;
}

Value IsSorted(Call call) {
  bool is_sorted = true;
  Value last =
      Scan(call, [&](std::partial_ordering order) { return is_sorted &= !std::is_lt(order); });
  return last.is_error() && call[0].list().size() > 0 ? last : Value(is_sorted);
}

Value Sum(Call call, Value sum) {
  const std::vector<Value> items = ItemsOf(call[0].list(), call.meter);
  for (const Value& item : items) {
    if (&item == items.data() && (item.is_number() || item.is(Value::Kind::kDuration))) {
      sum = item;
      continue;
    }
    const auto additions = KubernetesLibrary().Find("+");
    const auto addition = std::ranges::find_if(additions, [&](const Overload& each) {
      return each.parameters[0]->name == sum.type_name() &&
             each.parameters[1]->name == sum.type_name();
    });
    if (item.kind() != sum.kind() || addition == additions.end())
      return sum.is_error() ? sum : NoSuchOverload();
    sum = addition->run({std::array{sum, item}, call.meter});
  }
  return sum;
}

}  // namespace

void AddListSummaries(Library& library) {
  for (const char* type :
       {"int", "uint", "double", "bool", "duration", "timestamp", "string", "bytes"}) {
    library.Add(Concat("list(", type, "):isSorted() bool"), IsSorted);
    library.Add(Concat("list(", type, "):min() ", type), [](Call call) {
      return Scan(call, [](std::partial_ordering order) { return std::is_lt(order); });
    });
    library.Add(Concat("list(", type, "):max() ", type), [](Call call) {
      return Scan(call, [](std::partial_ordering order) { return std::is_gt(order); });
    });
  }
  for (const Value& zero :
       {Value(int64_t{0}), Value(uint64_t{0}), Value(0.0), Value::Duration({})}) {
    library.Add(Concat("list(", zero.type_name(), "):sum() ", zero.type_name()),
                [zero](Call call) { return Sum(call, zero); });
  }
  library.Add("list(A):indexOf(A) int",
              [](Call call) { return IndexOf(call[0].list(), call[1], call.meter); });
  library.Add("list(A):lastIndexOf(A) int", [](Call call) {
    int64_t last = -1;
    for (int64_t next = 0; (next = IndexOf(call[0].list(), call[1], call.meter, last + 1)) >= 0;)
      last = next;
    return last;
  });
}

}  // namespace muster::cel
