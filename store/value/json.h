#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace muster {

// Documents nested more deeply than this are refused, so code may recurse over a tree.
inline constexpr int kMaxNesting = 100;

// A template only so that it can hold a Json before that class is complete.
template <typename Value>
struct Keyed {
  bool operator==(const Keyed&) const = default;

  std::string key;
  Value value;
};

// The generic tree on which patches, field ownership and hand-made replies work.
// Reading never fails: a missing member is null, and a value of another type reads as empty.
class Json {
 public:
  using Member = Keyed<Json>;
  using Array = std::vector<Json>;
  using Members = std::vector<Member>;

  // NOLINTBEGIN(google-explicit-constructor): so that documents can be written as literals.
  Json() = default;
  Json(bool value) : value_(value) {}
  template <std::integral Integer>
  Json(Integer value) : value_(static_cast<int64_t>(value)) {}
  Json(double value) : value_(value) {}
  Json(std::string value) : value_(std::move(value)) {}
  Json(std::string_view value) : value_(std::string(value)) {}
  Json(const char* value) : value_(std::string(value)) {}
  Json(Array items) : value_(std::move(items)) {}
  // NOLINTEND(google-explicit-constructor)

  // Of members with the same key, the last is kept.
  static Json Object(Members members);
  static Json Object();

  template <typename Range>
  static Json List(const Range& range) {
    return Array(range.begin(), range.end());
  }

  bool is_null() const { return Is<std::monostate>(); }
  bool is_bool() const { return Is<bool>(); }
  bool is_integer() const { return Is<int64_t>(); }
  bool is_real() const { return Is<double>(); }
  bool is_string() const { return Is<std::string>(); }
  bool is_array() const { return Is<Array>(); }
  bool is_object() const { return Is<Members>(); }

  bool boolean() const { return Get<bool>(); }
  int64_t integer() const { return Get<int64_t>(); }
  double real() const { return Get<double>(); }
  double number() const { return is_real() ? real() : static_cast<double>(integer()); }
  const std::string& text() const { return Get<std::string>(); }
  const Array& items() const { return Get<Array>(); }
  const Members& members() const { return Get<Members>(); }  // Sorted by key.

  const Json& operator[](std::string_view key) const;
  const Json* Find(std::string_view key) const;
  Json* Find(std::string_view key);

  // These first turn a value of another type into an empty array or object.
  Array& mutable_items();
  Json& Slot(std::string_view key);  // Adds a null member if there is none.
  Members TakeMembers();

  // Removes a member and returns its value, or null.
  Json Take(std::string_view key);

  bool operator==(const Json& other) const;

 private:
  template <typename T>
  bool Is() const {
    return std::holds_alternative<T>(value_);
  }

  template <typename T>
  const T& Get() const {
    static const T kEmpty{};
    const T* value = std::get_if<T>(&value_);
    return value != nullptr ? *value : kEmpty;
  }

  std::variant<std::monostate, bool, int64_t, double, std::string, Array, Members> value_;
};

// Calls `visit(key, left value, right value)` for each key of two sorted lists of members, in
// order. A side that lacks the key is passed as nullptr.
template <typename Left, typename Right, typename Visit>
void ZipMembers(Left& left, Right& right, Visit visit) {
  auto l = left.begin();
  auto r = right.begin();
  while (l != left.end() || r != right.end()) {
    const int order = l == left.end() ? 1 : r == right.end() ? -1 : l->key.compare(r->key);
    visit(order <= 0 ? l->key : r->key, order <= 0 ? &l->value : nullptr,
          order >= 0 ? &r->value : nullptr);
    if (order <= 0) ++l;
    if (order >= 0) ++r;
  }
}

}  // namespace muster
