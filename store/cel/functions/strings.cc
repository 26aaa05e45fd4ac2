#include <absl/strings/ascii.h>

#include <cstring>

#include "store/base/text.h"
#include "store/cel/library.h"
#include "store/cel/utf8.h"

namespace muster::cel {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

Value OutOfRange() { return Value::Error("index out of range"); }

// Unlike `find`, it takes linear time whatever the text.
size_t Find(std::string_view text, std::string_view part, size_t from = 0) {
  if (part.empty()) return from;
  const void* found =
      text.empty() ? nullptr
                   : memmem(text.data() + from, text.size() - from, part.data(), part.size());
  return found != nullptr ? static_cast<const char*>(found) - text.data() : kNowhere;
}

Value IndexIn(std::string_view text, size_t offset) {
  return offset == kNowhere ? -1 : CodePoints(text.substr(0, offset));
}

// The result of a search that starts outside its text.
Value Beyond(const Value& start) { return start.integer() < 0 ? OutOfRange() : int64_t{-1}; }

Value FirstIndex(Call call) {
  const std::string_view text = call[0].text();
  const size_t from = call.size() > 2 ? OffsetOf(text, call[2].integer()) : 0;
  return from == kNowhere ? Beyond(call[2]) : IndexIn(text, Find(text, call[1].text(), from));
}

Value LastIndex(Call call) {
  const std::string_view text = call[0].text();
  const size_t from = call.size() > 2 ? OffsetOf(text, call[2].integer()) : text.size();
  if (from == kNowhere) return Beyond(call[2]);
  if (!call.meter.Charge(std::ssize(text) * std::ssize(call[1].text()) / 100))
    return Value::OutOfBudget();
  return IndexIn(text, text.rfind(call[1].text(), from));
}

Value Substring(Call call) {
  const std::string_view text = call[0].text();
  const size_t start = OffsetOf(text, call[1].integer());
  const size_t end = call.size() > 2 ? OffsetOf(text, call[2].integer()) : text.size();
  return start > end || end == kNowhere ? OutOfRange()
                                        : call[0].Part(text.substr(start, end - start));
}

Value CharAt(Call call) {
  const size_t start = OffsetOf(call[0].text(), call[1].integer());
  if (start == kNowhere) return OutOfRange();
  const std::string_view rest = call[0].text().substr(start);
  return call[0].Part(rest.substr(0, OffsetOf(rest, 1)));
}

// Into at most `most` pieces, if that is not negative. An empty separator parts the code points.
std::vector<std::string_view> Pieces(std::string_view text, std::string_view separator,
                                     int64_t most, Meter& meter) {
  std::vector<std::string_view> pieces;
  if (most == 0 || (text.empty() && separator.empty())) return pieces;
  while (std::ssize(pieces) + 1 != most && meter.Charge(Meter::kStep)) {
    const size_t at = separator.empty() ? OffsetOf(text, 1) : Find(text, separator);
    if (at >= text.size()) break;
    pieces.push_back(text.substr(0, at));
    text.remove_prefix(at + separator.size());
  }
  pieces.push_back(text);
  return pieces;
}

Value SplitString(Call call) {
  const auto pieces =
      Pieces(call[0].text(), call[1].text(), call.size() > 2 ? call[2].integer() : -1, call.meter);
  std::vector<Value> items;
  items.reserve(pieces.size());
  for (const std::string_view piece : pieces) items.push_back(call[0].Part(piece));
  return Value::ListOf(std::move(items));
}

Value JoinPieces(const std::vector<std::string_view>& pieces, std::string_view separator,
                 Meter& meter) {
  for (const std::string_view piece : pieces) {
    if (!meter.Charge(std::ssize(piece) + std::ssize(separator))) return Value::OutOfBudget();
  }
  return muster::Join(pieces, separator);
}

Value Replace(Call call) {
  const int64_t most = call.size() > 3 ? std::min<int64_t>(call[3].integer(), INT32_MAX) : -1;
  if (most == 0) return call[0];
  const std::string_view text = call[0].text();
  if (!call[1].text().empty())
    return JoinPieces(Pieces(text, call[1].text(), most < 0 ? -1 : most + 1, call.meter),
                      call[2].text(), call.meter);
  // Nothing is found before each code point, and at the end.
  std::vector<std::string_view> pieces = Pieces(text, "", most, call.meter);
  pieces.insert(pieces.begin(), "");
  if (most < 0 || most > CodePoints(text)) pieces.emplace_back();
  return JoinPieces(pieces, call[2].text(), call.meter);
}

Value JoinStrings(Call call) {
  const std::vector<Value> items = ItemsOf(call[0].list(), call.meter);
  std::vector<std::string_view> pieces;
  pieces.reserve(items.size());
  for (const Value& item : items) {
    if (!item.is(Value::Kind::kString)) return NoSuchOverload();
    pieces.push_back(item.text());
  }
  return JoinPieces(pieces, call.size() > 1 ? call[1].text() : "", call.meter);
}

Value TrimSpace(Call call) {
  static const std::vector<std::string_view> kSpaces = Split(
      " ,\t,\n,\v,\f,\r,\u0085,\u00a0,\u1680,\u2000,\u2001,\u2002,\u2003,\u2004,\u2005,\u2006,"
      "\u2007,\u2008,\u2009,\u200a,\u2028,\u2029,\u202f,\u205f,\u3000",
      ',');
  std::string_view text = call[0].text();
  const auto take = [&](std::string_view space) {
    if (ConsumePrefix(text, space)) return true;
    if (!text.ends_with(space)) return false;
    text.remove_suffix(space.size());
    return true;
  };
  while (std::ranges::any_of(kSpaces, take)) continue;
  return call[0].Part(text);
}

Value Quote(Call call) {
  constexpr std::string_view kSpecial = "\a\b\f\n\r\t\v\\\"";
  constexpr std::string_view kLetters = "abfnrtv\\\"";
  std::string quoted = "\"";
  for (const char byte : call[0].text()) {
    const size_t special = kSpecial.find(byte);
    if (special != kNowhere) quoted += '\\';
    quoted += special != kNowhere ? kLetters[special] : byte;
  }
  return quoted + '"';
}

}  // namespace

void AddStrings(Library& library) {
  constexpr auto kMetersItself = Overload::Quirk::kMetersItself;
  library.Add(
      "size(string) int; string:size() int",
      [](Call call) {
        return call.meter.Charge(std::ssize(call[0].text()) / Meter::kStep)
                   ? CodePoints(call[0].text())
                   : 0;
      },
      kMetersItself);
  library.Add(
      "size(bytes) int; bytes:size() int", [](Call call) { return std::ssize(call[0].text()); },
      kMetersItself);
  library.Add("string:contains(string) bool",
              [](Call call) { return Find(call[0].text(), call[1].text()) != kNowhere; });
  library.Add(
      "string:startsWith(string) bool",
      [](Call call) {
        return call.meter.Charge(std::ssize(call[1].text())) &&
               call[0].text().starts_with(call[1].text());
      },
      kMetersItself);
  library.Add(
      "string:endsWith(string) bool",
      [](Call call) {
        return call.meter.Charge(std::ssize(call[1].text())) &&
               call[0].text().ends_with(call[1].text());
      },
      kMetersItself);
  library.Add("string:indexOf(string) int; string:indexOf(string,int) int", FirstIndex);
  library.Add("string:lastIndexOf(string) int; string:lastIndexOf(string,int) int", LastIndex);
  library.Add("string:substring(int) string; string:substring(int,int) string", Substring);
  library.Add("string:charAt(int) string", CharAt);
  library.Add("string:split(string) list(string); string:split(string,int) list(string)",
              SplitString);
  library.Add("string:replace(string,string) string; string:replace(string,string,int) string",
              Replace);
  library.Add("list(string):join() string; list(string):join(string) string", JoinStrings);
  library.Add("string:trim() string", TrimSpace);
  library.Add("string:lowerAscii() string", [](Call call) { return Lower(call[0].text()); });
  library.Add("string:upperAscii() string",
              [](Call call) { return absl::AsciiStrToUpper(std::string(call[0].text())); });
  library.Add("strings.quote(string) string", Quote);
}

}  // namespace muster::cel
