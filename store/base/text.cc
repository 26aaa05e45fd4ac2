#include "store/base/text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <fmt/core.h>

namespace muster {

std::vector<std::string_view> Split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  if (text.empty()) return pieces;
  for (size_t at = text.find(separator); at != std::string_view::npos; at = text.find(separator)) {
    pieces.push_back(text.substr(0, at));
    text.remove_prefix(at + 1);
  }
  pieces.push_back(text);
  return pieces;
}

std::string_view Trim(std::string_view text) {
  const absl::string_view trimmed = absl::StripAsciiWhitespace({text.data(), text.size()});
  return {trimmed.data(), trimmed.size()};
}

std::string Lower(std::string_view text) {
  return absl::AsciiStrToLower({text.data(), text.size()});
}

std::string_view Shortened(std::string_view text, size_t bytes) {
  while (bytes > 0 && bytes < text.size() && (text[bytes] & 0xC0) == 0x80) --bytes;
  return text.substr(0, bytes);
}

std::string Quoted(std::string_view text) {
  constexpr size_t kLongestBytes = 300;
  const size_t size = Shortened(text, kLongestBytes).size();
  return Concat("\"", absl::Utf8SafeCHexEscape({text.data(), size}),
                size < text.size() ? "...\"" : "\"");
}

std::string Printable(std::string_view text) {
  std::string printable;
  for (size_t i = 0; i < text.size(); ++i) {
    // UTF-8 writes the second range of controls, U+0080 to U+009F, as 0xC2 and the code.
    const bool wide_control =
        text[i] == '\xC2' && i + 1 < text.size() && (text[i + 1] & 0xE0) == 0x80;
    if (wide_control) ++i;
    if (wide_control || absl::ascii_iscntrl(text[i])) {
      printable += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[i]));
    } else {
      printable += text[i];
    }
  }
  return printable;
}

std::string ToBase64(std::string_view bytes) {
  return absl::Base64Escape({bytes.data(), bytes.size()});
}

std::optional<std::string> FromBase64(std::string_view text) {
  std::string bytes;
  if (!absl::Base64Unescape({text.data(), text.size()}, &bytes)) return std::nullopt;
  return bytes;
}

}  // namespace muster
