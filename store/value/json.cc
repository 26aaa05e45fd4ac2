#include "store/value/json.h"

#include <algorithm>
#include <utility>

namespace muster {
namespace {

template <typename Members>
auto LowerBound(Members& members, std::string_view key) {
  return std::ranges::lower_bound(members, key, std::less<>(), &Json::Member::key);
}

}  // namespace

Json Json::Object(Members members) {
  if (std::ranges::adjacent_find(members, std::greater_equal<>(), &Member::key) != members.end()) {
    // Members are costly to move, so their addresses are sorted instead.
    std::vector<Member*> order;
    order.reserve(members.size());
    for (Member& member : members) order.push_back(&member);
    std::ranges::sort(order, [](const Member* a, const Member* b) {
      const int by_key = a->key.compare(b->key);
      return by_key != 0 ? by_key < 0 : a > b;
    });
    Members sorted;
    sorted.reserve(members.size());
    for (Member* member : order) {
      if (sorted.empty() || sorted.back().key != member->key) sorted.push_back(std::move(*member));
    }
    members = std::move(sorted);
  }
  Json object;
  object.value_ = std::move(members);
  return object;
}

Json Json::Object() { return Object({}); }

const Json& Json::operator[](std::string_view key) const {
  static const Json kNull;
  const Json* value = Find(key);
  return value != nullptr ? *value : kNull;
}

const Json* Json::Find(std::string_view key) const {
  const auto at = LowerBound(members(), key);
  return at != members().end() && at->key == key ? &at->value : nullptr;
}

Json* Json::Find(std::string_view key) { return const_cast<Json*>(std::as_const(*this).Find(key)); }

Json::Array& Json::mutable_items() {
  return is_array() ? std::get<Array>(value_) : value_.emplace<Array>();
}

Json& Json::Slot(std::string_view key) {
  Members& all = is_object() ? std::get<Members>(value_) : value_.emplace<Members>();
  auto at = LowerBound(all, key);
  if (at == all.end() || at->key != key) at = all.insert(at, {std::string(key), {}});
  return at->value;
}

Json::Members Json::TakeMembers() {
  Members taken = is_object() ? std::move(std::get<Members>(value_)) : Members();
  value_.emplace<Members>();
  return taken;
}

Json Json::Take(std::string_view key) {
  if (Find(key) == nullptr) return {};
  Members& all = std::get<Members>(value_);
  const auto at = LowerBound(all, key);
  Json value = std::move(at->value);
  all.erase(at);
  return value;
}

bool Json::operator==(const Json& other) const {
  if (is_real() && other.is_integer()) return real() == static_cast<double>(other.integer());
  if (is_integer() && other.is_real()) return other == *this;
  return value_ == other.value_;
}

}  // namespace muster
