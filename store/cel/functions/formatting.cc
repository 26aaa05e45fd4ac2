// `'%s has %d'.format([name, count])`.
#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "store/base/text.h"
#include "store/cel/library.h"
#include "store/cel/node.h"

namespace muster::cel {
namespace {

using Kind = Value::Kind;
using Text = std::optional<std::string>;

// Within a list or a map, values are written as literals.
Text Describe(const Value& value, bool is_inner, Meter& meter) {
  const bool is_map = value.is(Kind::kMap);
  if (!is_map && !value.is(Kind::kList)) {
    Text text = value.is(Kind::kNull) ? "null" : TextOf(value);
    if (!text || !meter.Charge(std::ssize(*text) + Meter::kStep)) return std::nullopt;
    if (!is_inner) return text;
    if (value.is(Kind::kDouble)) return fmt::format("{:.6f}", value.real());
    if (value.is(Kind::kDuration) || value.is(Kind::kTimestamp))
      return Concat(value.type_name(), "(\"", *text, "\")");
    const bool is_text = value.is(Kind::kString) || value.is(Kind::kBytes);
    return is_text ? fmt::format("{}{:?}", value.is(Kind::kBytes) ? "b" : "", *text) : text;
  }
  std::vector<std::string> parts;
  for (int64_t i = 0; i < (is_map ? value.map().size() : value.list().size()); ++i) {
    const Text key = is_map ? Describe(value.map().At(i).first, true, meter) : "";
    const Text item = Describe(is_map ? value.map().At(i).second : value.list().At(i), true, meter);
    if (!key || !item || !meter.Charge(std::ssize(*item) + Meter::kStep)) return std::nullopt;
    parts.push_back(Concat(*key, is_map ? ":" : "", *item));
  }
  if (is_map) std::ranges::sort(parts);
  return Concat(is_map ? "{" : "[", muster::Join(parts, ", "), is_map ? "}" : "]");
}

Text Clause(char verb, int precision, const Value& value, Meter& meter) {
  if (verb == 's') return Describe(value, false, meter);
  if (verb == 'f' || verb == 'e') {
    if (!value.is(Kind::kDouble)) return std::nullopt;
    return verb == 'f' ? fmt::format("{:.{}f}", value.real(), precision)
                       : fmt::format("{:.{}e}", value.real(), precision);
  }
  if (!Has("dboxX", {&verb, 1})) return std::nullopt;
  const std::string integer = {'{', ':', verb, '}'};
  if (value.is(Kind::kInt)) return fmt::format(fmt::runtime(integer), value.integer());
  if (value.is(Kind::kUint)) return fmt::format(fmt::runtime(integer), value.natural());
  if (value.is(Kind::kBool) && verb == 'b') return value.boolean() ? "1" : "0";
  if ((!value.is(Kind::kString) && !value.is(Kind::kBytes)) || absl::ascii_tolower(verb) != 'x')
    return std::nullopt;
  std::string digits;
  for (const char byte : value.text())
    digits +=
        fmt::format(fmt::runtime(verb == 'x' ? "{:02x}" : "{:02X}"), static_cast<uint8_t>(byte));
  return digits;
}

std::string_view TypesFor(char verb) {
  switch (absl::ascii_tolower(verb)) {
    case 's':
      return "bool int uint double string bytes duration timestamp list map null_type type";
    case 'd':
    case 'o':
      return "int uint";
    case 'e':
    case 'f':
      return "double string";
    case 'b':
      return "int uint bool";
    case 'x':
      return "int uint string bytes";
    default:
      return "";
  }
}

Value Format(Call call) {
  constexpr int kUsualPrecision = 6;
  std::string_view rest = call[0].text();
  const List& arguments = call[1].list();
  std::string out;
  for (int64_t used = 0; Has(rest, "%");) {
    out += Cut(rest, '%').first;
    rest = Cut(rest, '%').second;
    if (ConsumePrefix(rest, "%")) {
      out += '%';
      continue;
    }
    std::optional<uint8_t> precision = kUsualPrecision;
    if (ConsumePrefix(rest, ".")) {
      const std::string_view digits = rest.substr(0, rest.find_first_not_of("0123456789"));
      precision = ParseInteger<uint8_t>(digits);
      rest.remove_prefix(digits.size());
    }
    if (used == arguments.size()) return Value::Error("format has more clauses than arguments");
    const Text text = precision && !rest.empty()
                          ? Clause(rest[0], *precision, arguments.At(used++), call.meter)
                          : std::nullopt;
    if (!text || !call.meter.Charge(std::ssize(*text) + Meter::kStep))
      return Value::Error("a clause of format does not suit its argument");
    out += *text;
    rest.remove_prefix(1);
  }
  return out.append(rest);
}

}  // namespace

absl::Status CheckClauses(const Node& pattern, const Node& arguments) {
  const bool is_constant =
      arguments.form == Node::Form::kConstant && arguments.constant.is(Kind::kList);
  if (pattern.form != Node::Form::kConstant || !pattern.constant.is(Kind::kString) ||
      (!is_constant && arguments.form != Node::Form::kList))
    return absl::OkStatus();
  const int64_t count =
      is_constant ? arguments.constant.list().size() : std::ssize(arguments.children);
  int64_t used = 0;
  for (std::string_view rest = pattern.constant.text(); Has(rest, "%");) {
    rest = Cut(rest, '%').second;
    if (ConsumePrefix(rest, "%")) continue;
    rest.remove_prefix(std::min(rest.find_first_not_of(".0123456789"), rest.size()));
    if (used == count) return BadInput("format has more clauses than arguments");
    const std::string type = is_constant
                                 ? std::string(arguments.constant.list().At(used).type_name())
                                 : arguments.children[used].type->name;
    const std::string_view suited = TypesFor(rest.empty() ? ' ' : rest[0]);
    if (suited.empty() || (type != Type::kDyn && !Contains(Split(suited, ' '), type)))
      return BadInput("clause {} of format does not suit its argument", used + 1);
    ++used;
  }
  return used == count ? absl::OkStatus() : BadInput("format has more arguments than clauses");
}

void AddFormatting(Library& library) {
  library.Add("string:format(list(dyn)) string", Format, Overload::Quirk::kMixesTypes);
}

}  // namespace muster::cel
