// The values of the Common Expression Language. Nothing under store/cel but `kubernetes/` knows of
// Kubernetes.
#pragma once

#include <absl/time/time.h>

#include <compare>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <variant>
#include <vector>

namespace muster::cel {

// Bounds the time and memory of an evaluation. A step costs ten, and a byte or an item one.
class Meter {
 public:
  static constexpr int64_t kStep = 10;

  explicit Meter(int64_t budget) : left_(budget) {}

  // Returns false once the budget is spent.
  bool Charge(int64_t cost) { return (left_ -= std::min(cost, kDearest)) >= 0; }
  int64_t left() const { return left_; }

 private:
  static constexpr int64_t kDearest = int64_t{1} << 32;

  int64_t left_;
};

class List;
class Map;
class Opaque;

// Immutable, and cheap to copy. An error is a value too, so that logic can absorb it.
class Value {
 public:
  enum class Kind : uint8_t {
    kNull,
    kBool,
    kInt,
    kUint,
    kDouble,
    kDuration,
    kTimestamp,
    kString,
    kBytes,
    kType,
    kError,
    kList,
    kMap,
    kOptional,
    kOpaque,
  };
  using Entries = std::vector<std::pair<Value, Value>>;

  Value() = default;

  // NOLINTBEGIN(google-explicit-constructor): so that functions read as their results.
  Value(bool value) : kind_(Kind::kBool), data_(value) {}
  Value(int64_t value) : kind_(Kind::kInt), data_(value) {}
  Value(uint64_t value) : kind_(Kind::kUint), data_(value) {}
  Value(double value) : kind_(Kind::kDouble), data_(value) {}
  Value(std::string text) : Value(Kind::kString, std::move(text)) {}
  Value(std::shared_ptr<const List> list) : kind_(Kind::kList), owner_(std::move(list)) {}
  Value(std::shared_ptr<const Map> map) : kind_(Kind::kMap), owner_(std::move(map)) {}
  Value(std::shared_ptr<const Opaque> other) : kind_(Kind::kOpaque), owner_(std::move(other)) {}
  // NOLINTEND(google-explicit-constructor)
  Value(const char*) = delete;

  // `text` must outlive the value.
  static Value View(std::string_view text, Kind kind = Kind::kString);
  static Value Bytes(std::string bytes) { return {Kind::kBytes, std::move(bytes)}; }
  static Value Error(std::string message) { return {Kind::kError, std::move(message)}; }
  static Value OutOfBudget() { return View("the cost limit was exceeded", Kind::kError); }
  // These give an error for what is out of range, nested too deeply or has a key twice.
  static Value Duration(absl::Duration duration);
  static Value Timestamp(absl::Time time);
  static Value ListOf(std::vector<Value> items);
  static Value MapOf(Entries entries);
  static Value Optional(std::optional<Value> value);

  Kind kind() const { return kind_; }
  bool is(Kind kind) const { return kind_ == kind; }
  bool is_error() const { return kind_ == Kind::kError; }
  bool is_true() const { return kind_ == Kind::kBool && boolean(); }
  bool is_number() const { return kind_ >= Kind::kInt && kind_ <= Kind::kDouble; }
  std::string_view type_name() const;

  // Each needs its kind.
  bool boolean() const { return std::get<bool>(data_); }
  int64_t integer() const { return std::get<int64_t>(data_); }
  uint64_t natural() const { return std::get<uint64_t>(data_); }
  double real() const { return std::get<double>(data_); }
  absl::Duration duration() const { return std::get<absl::Duration>(data_); }
  absl::Time time() const { return std::get<absl::Time>(data_); }
  // Of a string, bytes, a type or an error.
  std::string_view text() const { return std::get<std::string_view>(data_); }
  const List& list() const { return *static_cast<const List*>(owner_.get()); }
  const Map& map() const { return *static_cast<const Map*>(owner_.get()); }
  // nullptr if the optional is empty.
  const Value* held() const { return static_cast<const Value*>(owner_.get()); }
  const Opaque& opaque() const { return *static_cast<const Opaque*>(owner_.get()); }

  // A value of the same kind for a part of its text.
  Value Part(std::string_view part) const;

 private:
  Value(Kind kind, std::string text);

  static Value Nesting(Value container, int depth);

  Kind kind_ = Kind::kNull;
  uint8_t depth_ = 0;  // Of what an expression has built.
  std::variant<bool, int64_t, uint64_t, double, absl::Duration, absl::Time, std::string_view> data_;
  std::shared_ptr<const void> owner_;
};

class List {
 public:
  virtual ~List() = default;

  virtual int64_t size() const = 0;
  virtual Value At(int64_t index) const = 0;

  // The items of a keyed list are told apart by their keys, and not by their places.
  virtual bool is_keyed() const { return false; }
  virtual Value KeyOf(const Value& item) const { return item; }
};

// A map, or an object with fields.
class Map {
 public:
  virtual ~Map() = default;

  virtual int64_t size() const = 0;
  virtual std::pair<Value, Value> At(int64_t index) const = 0;
  virtual std::optional<Value> Find(const Value& key) const = 0;
  virtual std::optional<Value> Field(std::string_view name) const {
    return Find(Value::View(name));
  }
};

// A value of a library's own type.
class Opaque {
 public:
  virtual ~Opaque() = default;

  virtual std::string_view type_name() const = 0;
  // `other` is of the same type.
  virtual bool Equals(const Opaque& other) const { return this == &other; }
};

// The places of a keyed list's items, by their keys. They mean nothing once `meter` is spent.
class KeyIndex {
 public:
  // Both must outlive this object.
  KeyIndex(const List& list, Meter& meter);

  // Returns the place of the first item with the key of `item`. A new key is given `place`.
  int64_t Add(const Value& item, int64_t place);

 private:
  const List& list_;
  Meter& meter_;
  std::unordered_map<size_t, std::vector<std::pair<Value, int64_t>>> places_;  // By hash.
};

// Numbers of different kinds may be equal; other kinds that differ are not. The result means
// nothing once `meter` is spent.
bool Equal(const Value& left, const Value& right, Meter& meter);

// Nothing if they have no order.
std::optional<std::partial_ordering> Compare(const Value& left, const Value& right);

// The place of the first equal item from `first` on, or -1.
int64_t IndexOf(const List& list, const Value& item, Meter& meter, int64_t first = 0);

std::vector<Value> ItemsOf(const List& list, Meter& meter);

}  // namespace muster::cel
