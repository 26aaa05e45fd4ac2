#include <absl/strings/escaping.h>

#include "store/base/text.h"
#include "store/cel/syntax.h"
#include "store/cel/utf8.h"

namespace muster::cel {
namespace {

// Takes one escape, whose backslash is gone, off `rest`.
absl::Status Unescape(std::string_view& rest, bool is_bytes, std::string& out) {
  constexpr std::string_view kLetters = "abfnrtv\\'\"`?";
  constexpr std::string_view kMeanings = "\a\b\f\n\r\t\v\\'\"`?";
  const char letter = rest.front();
  if (const size_t at = kLetters.find(letter); at != std::string_view::npos) {
    out += kMeanings[at];
    rest.remove_prefix(1);
    return absl::OkStatus();
  }
  const bool is_octal = letter >= '0' && letter <= '3';
  const bool is_byte = is_octal || letter == 'x' || letter == 'X';
  const size_t digits = is_octal ? 3 : is_byte ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
  if (!is_octal) rest.remove_prefix(1);
  const std::optional<uint32_t> code =
      ParseInteger<uint32_t>(rest.substr(0, digits), is_octal ? 8 : 16);
  if (!code || rest.size() < digits || (is_bytes && !is_byte) || !IsCodePoint(*code))
    return BadInput("Syntax error: invalid escape {}", Quoted(std::string{'\\', letter}));
  rest.remove_prefix(digits);
  is_bytes ? out.push_back(static_cast<char>(*code)) : AppendUtf8(*code, out);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Value> ReadNumber(std::string_view digits, bool is_negative) {
  const bool is_hex = ConsumePrefix(digits, "0x") || ConsumePrefix(digits, "0X");
  if (!is_hex && digits.find_first_of(".eE") != std::string_view::npos) {
    double real = 0;
    if (std::from_chars(digits.begin(), digits.end(), real).ec == std::errc())
      return is_negative ? -real : real;
  } else if (digits.ends_with('u') || digits.ends_with('U')) {
    digits.remove_suffix(1);
    const auto natural = ParseInteger<uint64_t>(digits, is_hex ? 16 : 10);
    if (natural && !is_negative) return *natural;
  } else if (const auto integer =
                 ParseInteger<int64_t>(Concat(is_negative ? "-" : "", digits), is_hex ? 16 : 10)) {
    return *integer;
  }
  return BadInput("Syntax error: the number {} is out of range", Quoted(digits));
}

absl::StatusOr<Value> ReadQuoted(std::string_view token) {
  const std::string prefix = Lower(token.substr(0, token.find_first_of("'\"")));
  token.remove_prefix(prefix.size());
  const size_t quotes = token.size() >= 6 && token[1] == token[0] && token[2] == token[0] ? 3 : 1;
  std::string_view rest = token.substr(quotes, token.size() - 2 * quotes);
  const bool is_bytes = Has(prefix, "b");
  const bool is_raw = Has(prefix, "r");
  std::string text;
  while (!rest.empty()) {
    const char next = rest.front();
    rest.remove_prefix(1);
    if (next == '\\' && !is_raw) {
      RETURN_IF_ERROR(Unescape(rest, is_bytes, text));
    } else if (next == '\r') {
      ConsumePrefix(rest, "\n");
      text += '\n';
    } else {
      text += next;
    }
  }
  return is_bytes ? Value::Bytes(std::move(text)) : Value(std::move(text));
}

}  // namespace muster::cel
