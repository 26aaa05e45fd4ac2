#include "store/cel/value.h"

#include <array>
#include <cmath>

#include "store/base/string_map.h"
#include "store/base/text.h"

namespace muster::cel {
namespace {

using enum Value::Kind;

constexpr int kMostDepth = 100;

// It holds every integer of either kind exactly.
long double Wide(const Value& number) {
  static_assert(std::numeric_limits<long double>::digits >= 64);
  return number.is(kInt)    ? static_cast<long double>(number.integer())
         : number.is(kUint) ? static_cast<long double>(number.natural())
                            : number.real();
}

// The same for equal keys. Nothing if the value cannot be one.
std::optional<std::string> Spelling(const Value& key) {
  if (key.is(kString)) return Concat("s", key.text());
  if (key.is(kBool)) return key.boolean() ? "t" : "f";
  if (key.is(kInt)) return std::to_string(key.integer());
  if (key.is(kUint)) return std::to_string(key.natural());
  if (key.is(kDouble) && std::abs(key.real()) < 0x1p63 && key.real() == std::trunc(key.real()))
    return std::to_string(static_cast<int64_t>(key.real()));
  return std::nullopt;
}

struct BuiltList final : List {
  int64_t size() const override { return std::ssize(items); }
  Value At(int64_t index) const override { return items[index]; }

  std::vector<Value> items;
};

struct BuiltMap final : Map {
  int64_t size() const override { return std::ssize(entries); }
  std::pair<Value, Value> At(int64_t index) const override { return entries[index]; }
  std::optional<Value> Find(const Value& key) const override {
    const auto place = places.find(Spelling(key).value_or(""));
    return place != places.end() ? std::optional(entries[place->second].second) : std::nullopt;
  }

  Value::Entries entries;
  StringMap<size_t> places;
};

// The same for equal values, so the order of items does not count.
size_t HashOf(const Value& value, Meter& meter) {
  if (!meter.Charge(1)) return 0;
  if (value.is_number()) return std::hash<double>()(static_cast<double>(Wide(value)));
  if (value.is(kDuration)) return absl::ToInt64Nanoseconds(value.duration());
  if (value.is(kTimestamp)) return absl::ToUnixMicros(value.time());
  if (value.is(kString) || value.is(kBytes)) {
    meter.Charge(std::ssize(value.text()) / Meter::kStep);
    return std::hash<std::string_view>()(value.text());
  }
  const int64_t size = value.is(kList)  ? value.list().size()
                       : value.is(kMap) ? value.map().size()
                                        : 0;
  size_t sum = 0;
  for (int64_t i = 0; i < size && meter.left() >= 0; ++i)
    sum += HashOf(value.is(kList) ? value.list().At(i) : value.map().At(i).second, meter);
  return sum;
}

bool EqualLists(const List& left, const List& right, Meter& meter) {
  if (left.size() != right.size()) return false;
  std::optional<KeyIndex> index;
  for (int64_t i = 0; i < left.size(); ++i) {
    const Value item = right.At(i);
    if (Equal(left.At(i), item, meter)) continue;
    if (!left.is_keyed()) return false;
    if (!index) index.emplace(left, meter);
    const int64_t place = index->Add(item, left.size());
    if (place == left.size() || !Equal(item, left.At(place), meter)) return false;
  }
  return true;
}

bool EqualMaps(const Map& left, const Map& right, Meter& meter) {
  if (left.size() != right.size()) return false;
  for (int64_t i = 0; i < left.size(); ++i) {
    const auto [key, value] = left.At(i);
    if (key.is(kString)) meter.Charge(std::ssize(key.text()) / Meter::kStep);
    const std::optional<Value> other = right.Find(key);
    if (!other || !Equal(value, *other, meter)) return false;
  }
  return true;
}

}  // namespace

Value::Value(Kind kind, std::string text) : kind_(kind) {
  auto owned = std::make_shared<const std::string>(std::move(text));
  data_ = std::string_view(*owned);
  owner_ = std::move(owned);
}

Value Value::View(std::string_view text, Kind kind) {
  Value value;
  value.kind_ = kind;
  value.data_ = text;
  return value;
}

Value Value::Part(std::string_view part) const {
  Value value = *this;
  value.data_ = part;
  return value;
}

Value Value::Duration(absl::Duration duration) {
  if (duration > absl::Nanoseconds(INT64_MAX) || duration < absl::Nanoseconds(INT64_MIN))
    return Error("integer overflow");
  Value value;
  value.kind_ = kDuration;
  value.data_ = duration;
  return value;
}

Value Value::Timestamp(absl::Time time) {
  constexpr int64_t kYear1 = -62'135'596'800;
  constexpr int64_t kYear10000 = 253'402'300'800;
  if (time < absl::FromUnixSeconds(kYear1) || time >= absl::FromUnixSeconds(kYear10000))
    return Error("timestamp overflow");
  Value value;
  value.kind_ = kTimestamp;
  value.data_ = time;
  return value;
}

Value Value::Nesting(Value container, int depth) {
  if (depth >= kMostDepth) return Error("the value is nested too deeply");
  container.depth_ = static_cast<uint8_t>(depth + 1);
  return container;
}

Value Value::ListOf(std::vector<Value> items) {
  int depth = 0;
  for (const Value& item : items) depth = std::max<int>(depth, item.depth_);
  auto list = std::make_shared<BuiltList>();
  list->items = std::move(items);
  return Nesting(std::shared_ptr<const List>(std::move(list)), depth);
}

Value Value::MapOf(Entries entries) {
  int depth = 0;
  auto map = std::make_shared<BuiltMap>();
  for (const auto& [key, value] : entries) {
    depth = std::max<int>(depth, value.depth_);
    const std::optional<std::string> spelling = Spelling(key);
    if (!spelling || key.is(kDouble))
      return Error(Concat("unsupported key type: ", key.type_name()));
    if (!map->places.try_emplace(*spelling, map->places.size()).second)
      return Error("a key of the map is repeated");
  }
  map->entries = std::move(entries);
  return Nesting(std::shared_ptr<const Map>(std::move(map)), depth);
}

Value Value::Optional(std::optional<Value> value) {
  Value optional;
  optional.kind_ = kOptional;
  if (!value) return optional;
  if (value->is_error()) return *std::move(value);
  const int depth = value->depth_;
  optional.owner_ = std::make_shared<const Value>(*std::move(value));
  return Nesting(std::move(optional), depth);
}

std::string_view Value::type_name() const {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"null_type", "bool", "int", "uint", "double", "duration", "timestamp", "string", "bytes",
       "type", "error", "list", "map", "optional_type"});
  return kind_ == kOpaque ? opaque().type_name() : kNames.at(static_cast<size_t>(kind_));
}

KeyIndex::KeyIndex(const List& list, Meter& meter) : list_(list), meter_(meter) {
  for (int64_t i = 0; i < list.size() && meter.left() >= 0; ++i) Add(list.At(i), i);
}

int64_t KeyIndex::Add(const Value& item, int64_t place) {
  if (!meter_.Charge(Meter::kStep)) return place;
  Value key = list_.KeyOf(item);
  auto& alike = places_[HashOf(key, meter_)];
  for (const auto& [other, its_place] : alike) {
    if (Equal(other, key, meter_)) return its_place;
  }
  alike.emplace_back(std::move(key), place);
  return place;
}

bool Equal(const Value& left, const Value& right, Meter& meter) {
  if (!meter.Charge(1)) return false;
  if (left.is_number() && right.is_number()) return Wide(left) == Wide(right);
  if (left.kind() != right.kind()) return false;
  switch (left.kind()) {
    case kNull:
      return true;
    case kString:
    case kBytes:
    case kType:
      if (left.text().size() != right.text().size()) return false;
      return meter.Charge(std::ssize(left.text()) / Meter::kStep) && left.text() == right.text();
    case kList:
      return EqualLists(left.list(), right.list(), meter);
    case kMap:
      return EqualMaps(left.map(), right.map(), meter);
    case kOptional:
      if (left.held() == nullptr || right.held() == nullptr) return left.held() == right.held();
      return Equal(*left.held(), *right.held(), meter);
    case kOpaque:
      return left.type_name() == right.type_name() && left.opaque().Equals(right.opaque());
    default:
      return Compare(left, right) == std::partial_ordering::equivalent;
  }
}

std::optional<std::partial_ordering> Compare(const Value& left, const Value& right) {
  if (left.is(kInt) && right.is(kInt)) return left.integer() <=> right.integer();
  if (left.is_number() && right.is_number()) return Wide(left) <=> Wide(right);
  if (left.kind() != right.kind()) return std::nullopt;
  const auto order = [](auto first, auto second) { return (first > second) <=> (first < second); };
  if (left.is(kString) || left.is(kBytes)) return left.text() <=> right.text();
  if (left.is(kBool)) return left.boolean() <=> right.boolean();
  if (left.is(kDuration)) return order(left.duration(), right.duration());
  if (left.is(kTimestamp)) return order(left.time(), right.time());
  return std::nullopt;
}

int64_t IndexOf(const List& list, const Value& item, Meter& meter, int64_t first) {
  for (int64_t i = first; i < list.size() && meter.Charge(1); ++i) {
    if (Equal(item, list.At(i), meter)) return i;
  }
  return -1;
}

std::vector<Value> ItemsOf(const List& list, Meter& meter) {
  std::vector<Value> items;
  if (!meter.Charge(list.size() * Meter::kStep)) return items;
  items.reserve(list.size());
  for (int64_t i = 0; i < list.size(); ++i) items.push_back(list.At(i));
  return items;
}

}  // namespace muster::cel
