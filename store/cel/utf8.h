// CEL counts a string's code points. Its strings are valid UTF-8.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <tao/pegtl/contrib/unescape.hpp>

namespace muster::cel {

inline bool StartsCodePoint(char byte) { return (byte & 0xC0) != 0x80; }
inline bool IsCodePoint(uint32_t code) {
  return code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF);
}
inline int64_t CodePoints(std::string_view text) {
  return std::ranges::count_if(text, StartsCodePoint);
}

inline void AppendUtf8(uint32_t code, std::string& out) {
  static_cast<void>(tao::pegtl::unescape::utf8_append_utf32(out, code));
}

// The byte at which that code point starts, or the size if there are just so many; else npos.
inline size_t OffsetOf(std::string_view text, int64_t index) {
  for (size_t offset = 0; offset <= text.size() && index >= 0; ++offset) {
    if ((offset == text.size() || StartsCodePoint(text[offset])) && index-- == 0) return offset;
  }
  return std::string_view::npos;
}

}  // namespace muster::cel
