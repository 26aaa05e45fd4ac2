#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <cmath>

#include "store/base/text.h"
#include "store/cel/library.h"
#include "store/codec/json_text.h"

namespace muster::cel {
namespace {

using Kind = Value::Kind;

Value Unconvertible(const Value& from, std::string_view to) {
  return Value::Error(Concat("type conversion error from '", from.type_name(), "' to '", to, "'"));
}

template <typename Integer>
Value ToInteger(Call call) {
  constexpr auto kLeast = std::numeric_limits<Integer>::min();
  const Value& from = call[0];
  if (from.is(Kind::kString)) {
    std::string_view text = from.text();
    if (std::is_signed_v<Integer> && !text.starts_with("+-")) ConsumePrefix(text, "+");
    const std::optional<Integer> parsed = ParseInteger<Integer>(text);
    return parsed ? *parsed : Unconvertible(from, Value(kLeast).type_name());
  }
  if (!std::is_gteq(*Compare(from, kLeast)) ||
      !std::is_lteq(*Compare(from, std::numeric_limits<Integer>::max())))
    return Value::Error("integer overflow");
  return from.is(Kind::kInt)    ? static_cast<Integer>(from.integer())
         : from.is(Kind::kUint) ? static_cast<Integer>(from.natural())
                                : static_cast<Integer>(from.real());
}

Value ToDouble(Call call) {
  const Value& from = call[0];
  if (from.is(Kind::kInt)) return static_cast<double>(from.integer());
  if (from.is(Kind::kUint)) return static_cast<double>(from.natural());
  if (from.is(Kind::kDouble)) return from;
  double real = 0;
  return Trim(from.text()) == from.text() && absl::SimpleAtod(std::string(from.text()), &real)
             ? real
             : Unconvertible(from, "double");
}

Value ToBool(Call call) {
  if (IsOneOf(call[0].text(), {"1", "t", "T", "true", "TRUE", "True"})) return true;
  if (IsOneOf(call[0].text(), {"0", "f", "F", "false", "FALSE", "False"})) return false;
  return Unconvertible(call[0], "bool");
}

// The shortest digits that read back the same, with an exponent where Go's %g has one.
std::string RealText(double real, double exponent_from = 1e6) {
  if (std::isnan(real)) return "NaN";
  if (std::isinf(real)) return real > 0 ? "+Inf" : "-Inf";
  const bool is_plain = real == 0 || (std::abs(real) >= 1e-4 && std::abs(real) < exponent_from);
  std::array<char, 40> digits{};
  return {digits.data(),
          std::to_chars(digits.begin(), digits.end(), real,
                        is_plain ? std::chars_format::fixed : std::chars_format::scientific)
              .ptr};
}

}  // namespace

std::optional<std::string> TextOf(const Value& value) {
  switch (value.kind()) {
    case Kind::kBool:
      return value.boolean() ? "true" : "false";
    case Kind::kInt:
      return std::to_string(value.integer());
    case Kind::kUint:
      return std::to_string(value.natural());
    case Kind::kDouble:
      return RealText(value.real());
    case Kind::kDuration:
      return RealText(absl::ToDoubleSeconds(value.duration()), 1e21) + "s";
    case Kind::kTimestamp:
      return absl::FormatTime("%E4Y-%m-%dT%H:%M:%E*SZ", value.time(), absl::UTCTimeZone());
    case Kind::kBytes:
      return IsUtf8(value.text()) ? std::optional(std::string(value.text())) : std::nullopt;
    case Kind::kString:
    case Kind::kType:
      return std::string(value.text());
    default:
      return std::nullopt;
  }
}

void AddConversions(Library& library) {
  const auto add = [&](std::string_view to, std::string_view sources, Value (*convert)(Call)) {
    for (const std::string_view from : Split(sources, ' '))
      library.Add(Concat(to, "(", from, ") ", to), convert, Overload::Quirk::kChecksLiterals);
  };
  add("int", "int uint double string", ToInteger<int64_t>);
  add("int", "timestamp", [](Call call) { return Value(absl::ToUnixSeconds(call[0].time())); });
  add("int", "duration",
      [](Call call) { return Value(absl::ToInt64Nanoseconds(call[0].duration())); });
  add("uint", "int uint double string", ToInteger<uint64_t>);
  add("double", "int uint double string", ToDouble);
  add("bool", "string", ToBool);
  add("bytes", "string bytes", [](Call call) { return Value::Bytes(std::string(call[0].text())); });
  add("string", "bool int uint double duration timestamp bytes string", [](Call call) {
    std::optional<std::string> text = TextOf(call[0]);
    return text ? Value(*std::move(text)) : Unconvertible(call[0], "string");
  });
  library.Add(
      "bool(bool) bool; dyn(A) dyn; duration(duration) duration; timestamp(timestamp) timestamp",
      [](Call call) { return call[0]; }, Overload::Quirk::kMetersItself);
  library.Add(
      "type(A) type", [](Call call) { return Value::View(call[0].type_name(), Kind::kType); },
      Overload::Quirk::kMetersItself);
}

}  // namespace muster::cel
