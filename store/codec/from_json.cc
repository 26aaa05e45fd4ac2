#include "store/codec/from_json.h"

#include <absl/container/inlined_vector.h>
#include <absl/strings/ascii.h>
#include <absl/time/time.h>

#include <array>
#include <utility>

#include "store/base/text.h"
#include "store/base/time.h"
#include "store/codec/json_dom.h"
#include "store/codec/json_text.h"
#include "store/codec/newer_fields.h"
#include "store/codec/wire.h"
#include "store/value/quantity.h"

namespace muster {
namespace {

using simdjson::dom::element;

constexpr size_t kMaxComplaints = 100;

// Where a value stands in the document. It is spelt out only for a message.
struct Place {
  const Place* parent = nullptr;
  std::string_view key;
  int index = -1;

  std::string ToString() const {
    if (parent == nullptr) return "";
    const std::string above = parent->ToString();
    if (index >= 0) return fmt::format("{}[{}]", above, index);
    return Concat(above, above.empty() ? "" : ".", key);
  }
};

// The members of one JSON object, by their position in Type::members.
struct Slots {
  std::array<element, Type::kMaxMembers> values;
  uint64_t present = 0;
};

std::string_view Describe(Form form) {
  switch (form) {
    case Form::kBool:
      return "true or false";
    case Form::kInt32:
      return "a 32-bit integer";
    case Form::kInt64:
      return "a 64-bit integer";
    case Form::kDouble:
      return "a number";
    case Form::kString:
      return "a string";
    case Form::kBytes:
      return "a base64 string";
    case Form::kQuantity:
      return "a quantity, such as 500m or 2Gi";
    case Form::kTime:
      return "an RFC 3339 time";
    case Form::kMicroTime:
      return "an RFC 3339 time with six digits of fraction";
    case Form::kDuration:
      return "a duration, such as 15s";
    case Form::kIntOrString:
      return "a 32-bit integer or a string";
    case Form::kStringList:
      return "a list of strings";
    default:
      return "an object";
  }
}

// After an error the encoder carries on and its output is dropped, so no call needs a check.
class Encoder {
 public:
  Encoder(Decoded& decoded, bool keeps_unknown)
      : decoded_(decoded), out_(decoded.bytes), keeps_unknown_(keeps_unknown) {}

  absl::Status Encode(const Type& type, element root) {
    if (!root.is_object()) return BadInput("a {} must be an object", type.name);
    Struct(type, root, {});
    return status_;
  }

 private:
  bool Struct(const Type& type, element value, const Place& place) {
    simdjson::dom::object object;
    if (value.get(object) != simdjson::SUCCESS) return false;
    Slots slots;
    Json::Members others;
    for (const auto [key, member] : object) {
      if (const auto at = type.member_index.find(key); at != type.member_index.end()) {
        const uint64_t bit = uint64_t{1} << at->second;
        if ((slots.present & bit) != 0) Complain("duplicate", {&place, key});
        slots.present |= bit;
        slots.values[at->second] = member;
      } else if (!type.typed || (key != "kind" && key != "apiVersion")) {
        type.open_field != 0 || keeps_unknown_
            ? void(others.emplace_back(std::string(key), TreeOf(member)))
            : Complain("unknown", {&place, key});
      } else if (place.parent == nullptr && !member.is_null()) {
        if (!member.is_string()) Refuse({&place, key}, "a string", member);
        (key == "kind" ? decoded_.kind : decoded_.api_version) = TreeOf(member).text();
      }
    }
    Members(type, slots, 0, place);
    if (!others.empty())
      Bytes(type.open_field != 0 ? type.open_field : kNewerFields, true,
            ToText(Json::Object(std::move(others))));
    return true;
  }

  // Writes the fields of `type`, whose members start at slot `next`.
  void Members(const Type& type, const Slots& slots, size_t next, const Place& place) {
    for (const int16_t index : type.by_number) {
      if (index < 0) continue;
      if (slots.present >> next == 0) return;
      const Field& field = type.fields[index];
      if (field.flatten) {
        Nested(field.number, false, [&] { Members(*field.type, slots, next, place); });
        next += field.type->members.size();
        continue;
      }
      if ((slots.present >> next & 1) != 0 && !slots.values[next].is_null()) {
        Member(field, slots.values[next], {&place, field.name});
      }
      ++next;
    }
  }

  void Member(const Field& field, element value, const Place& place) {
    switch (field.shape) {
      case Field::Shape::kSingle:
        return Value(*field.type, field.number, field.optional, value, place);
      case Field::Shape::kList:
        return List(field, value, place);
      case Field::Shape::kMap:
        return Map(field, value, place);
    }
  }

  void List(const Field& field, element value, const Place& place) {
    simdjson::dom::array items;
    if (value.get(items) != simdjson::SUCCESS) return Refuse(place, "a list", value);
    int index = 0;
    for (const element item : items)
      Value(*field.type, field.number, true, item, {&place, {}, index++});
  }

  void Map(const Field& field, element value, const Place& place) {
    simdjson::dom::object object;
    if (value.get(object) != simdjson::SUCCESS) return Refuse(place, "an object", value);
    using Entry = std::pair<std::string_view, element>;
    absl::InlinedVector<Entry, 8> entries;
    for (const auto [key, member] : object) entries.emplace_back(key, member);
    if (!std::ranges::is_sorted(entries, {}, &Entry::first)) {
      std::ranges::stable_sort(entries, {}, &Entry::first);
    }
    for (const Entry& entry : entries) {
      const Place entry_place{&place, entry.first};
      if (&entry != &entries.back() && (&entry + 1)->first == entry.first) {
        Complain("duplicate", entry_place);
        continue;
      }
      Nested(field.number, true, [&] {
        Bytes(1, false, entry.first);
        Value(*field.type, 2, field.type->is_message(), entry.second, entry_place);
      });
    }
  }

  // A zero value is written only if `always`. Null, in a list or a map, stands for zero.
  void Value(const Type& type, uint32_t number, bool always, element value, const Place& place) {
    bool fits = true;
    if (value.is_null()) {
      Zero(type, number, always);
    } else if (type.is_message()) {
      Nested(number, always, [&] { fits = Message(type, always, value, place); });
    } else {
      fits = Scalar(type.form, number, always, value);
    }
    if (!fits) Refuse(place, Describe(type.form), value);
  }

  void Zero(const Type& type, uint32_t number, bool always) {
    if (type.form == Form::kQuantity) return Nested(number, always, [&] { Bytes(1, true, "0"); });
    type.form <= Form::kInt64 ? Integer(number, always, 0) : Bytes(number, always, "");
  }

  bool Scalar(Form form, uint32_t number, bool always, element value) {
    if (form == Form::kString || form == Form::kBytes) {
      std::string_view text;
      if (value.get(text) != simdjson::SUCCESS) return false;
      if (form == Form::kString) {
        Bytes(number, always, text);
        return true;
      }
      const std::optional<std::string> bytes = FromBase64(text);
      if (bytes) Bytes(number, always, *bytes);
      return bytes.has_value() &&
             std::ranges::count_if(text, absl::ascii_isgraph) % 4 == 0;  // Padded.
    }
    if (form == Form::kBool) {
      if (value.is_bool()) Integer(number, always, value.get_bool().value_unsafe() ? 1 : 0);
      return value.is_bool();
    }
    if (form == Form::kDouble) {
      double real = 0;
      if (value.get(real) != simdjson::SUCCESS) return false;
      AddTag(out_, number, WireType::kFixed64);
      std::memcpy(out_.Extend(sizeof(real)), &real, sizeof(real));
      return true;
    }
    int64_t integer = 0;
    if (value.get(integer) != simdjson::SUCCESS) return false;
    Integer(number, always, integer);
    return form == Form::kInt64 || std::in_range<int32_t>(integer);
  }

  bool Message(const Type& type, bool always, element value, const Place& place) {
    switch (type.form) {
      case Form::kQuantity:
        return Amount(always, value);
      case Form::kTime:
      case Form::kMicroTime:
        return value.is_string() && Time(type.form, value.get_string().value_unsafe());
      case Form::kDuration: {
        absl::Duration duration;
        if (!absl::ParseDuration(TreeOf(value).text(), &duration)) return false;
        Integer(1, false, absl::ToInt64Nanoseconds(duration));
        return true;
      }
      case Form::kIntOrString:
        if (!value.is_string()) return Scalar(Form::kInt32, 2, false, value);
        Integer(1, true, 1);
        return Scalar(Form::kString, 3, false, value);
      case Form::kRawJson:
        Bytes(1, true, ToText(TreeOf(value)));
        return true;
      case Form::kStringList:
        List(type.fields[0], value, place);
        return true;
      case Form::kSchemaOrBool:
        if (value.is_bool()) return Scalar(Form::kBool, 1, false, value);
        Integer(1, true, 1);
        Member(type.fields[1], value, place);
        return true;
      case Form::kSchemaOrList:
        Member(type.fields[value.is_array() ? 1 : 0], value, place);
        return true;
      default:
        return Struct(type, value, place);
    }
  }

  bool Amount(bool always, element value) {
    const std::optional<std::string> text =
        value.is_number()   ? Quantity::Normalize(ToText(TreeOf(value)))
        : value.is_string() ? Quantity::Normalize(Trim(value.get_string().value_unsafe()))
                            : std::nullopt;
    if (text && (always || *text != "0")) Bytes(1, true, *text);
    return text.has_value();
  }

  bool Time(Form form, std::string_view text) {
    const std::optional<WallTime> time = ParseTime(text);
    if (!time) return false;
    const auto seconds = std::chrono::floor<std::chrono::seconds>(*time);
    constexpr int64_t kGoZeroTime = -62'135'596'800;  // Which is how Go says "unset".
    if (seconds.time_since_epoch().count() != kGoZeroTime)
      Integer(1, true, seconds.time_since_epoch().count());
    if (form == Form::kTime) return true;
    Integer(2, false, (*time - seconds).count() * 1000);
    return text[19] == '.' && text.find_first_not_of("0123456789", 20) == 26;
  }

  void Integer(uint32_t number, bool always, int64_t value) {
    if (always || value != 0) AddIntegerField(out_, number, value);
  }

  void Bytes(uint32_t number, bool always, std::string_view bytes) {
    if (always || !bytes.empty()) AddBytesField(out_, number, bytes);
  }

  template <typename AddBody>
  void Nested(uint32_t number, bool always, AddBody add_body) {
    // Protobuf has a limit of its own, and some types take more levels there than in JSON.
    if (++depth_ >= kMaxNesting)
      status_.Update(BadInput("the object is nested more than {} levels deep", kMaxNesting));
    const size_t start = out_.size();
    if (AddMessageField(out_, number, add_body) == 0 && !always) out_.Truncate(start);
    --depth_;
  }

  void Complain(std::string_view adjective, const Place& place) {
    if (decoded_.complaints.size() >= kMaxComplaints) return;
    decoded_.complaints.push_back(Concat(adjective, " field ", Quoted(place.ToString())));
  }

  void Refuse(const Place& place, std::string_view wanted, element value) {
    if (!status_.ok()) return;
    const std::string got = value.is_object()   ? "an object"
                            : value.is_array()  ? "a list"
                            : value.is_string() ? Quoted(value.get_string().value_unsafe())
                                                : ToText(TreeOf(value));
    status_ = BadInput("{} must be {}, not {}", place.ToString(), wanted, got);
  }

  Decoded& decoded_;
  Appender out_;
  const bool keeps_unknown_;
  absl::Status status_;
  int depth_ = 0;
};

absl::StatusOr<Decoded> Decode(const Type& type, std::string_view text, bool keeps_unknown) {
  ASSIGN_OR_RETURN(const element root, ParseDom(text));
  Decoded decoded;
  RETURN_IF_ERROR(Encoder(decoded, keeps_unknown).Encode(type, root));
  return decoded;
}

}  // namespace

absl::StatusOr<Decoded> FromJson(const Type& type, std::string_view text) {
  return Decode(type, text, false);
}

absl::StatusOr<Decoded> FromNewerTree(const Type& type, const Json& tree) {
  return Decode(type, ToText(tree), true);
}

absl::StatusOr<Decoded> FromTree(const Type& type, const Json& tree) {
  return FromJson(type, ToText(tree));
}

}  // namespace muster
