// String helpers over std::string_view, which Debian's Abseil does not accept.
#pragma once

#include <algorithm>
#include <charconv>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace muster {

template <typename... Pieces>
std::string Concat(const Pieces&... pieces) {
  std::string joined;
  joined.reserve((std::string_view(pieces).size() + ...));
  (joined.append(pieces), ...);
  return joined;
}

template <typename Range>
std::string Join(const Range& pieces, std::string_view separator) {
  std::string joined;
  std::string_view before;
  for (const auto& piece : pieces) joined.append(std::exchange(before, separator)).append(piece);
  return joined;
}

// Returns the pieces between separators, empty ones too. Empty text has no pieces.
std::vector<std::string_view> Split(std::string_view text, char separator);

// Returns what precedes and what follows the first separator; without one, `text` and nothing.
inline std::pair<std::string_view, std::string_view> Cut(std::string_view text, char separator) {
  const size_t at = text.find(separator);
  if (at == std::string_view::npos) return {text, {}};
  return {text.substr(0, at), text.substr(at + 1)};
}

inline bool ConsumePrefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

inline bool Has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

inline bool IsOneOf(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, text) != choices.end();
}

template <typename Range, typename Value>
bool Contains(const Range& range, const Value& value) {
  return std::find(range.begin(), range.end(), value) != range.end();
}

// For C libraries, which hand text over as unsigned bytes.
inline std::string_view BytesAsText(const unsigned char* bytes, size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

std::string_view Trim(std::string_view text);
std::string Lower(std::string_view text);

// Returns at most the first `bytes` of `text`, without splitting a character.
std::string_view Shortened(std::string_view text, size_t bytes);

// Returns `text` in quotes, escaped and cut short if it is long, for use in a message.
std::string Quoted(std::string_view text);

// Returns `text` with control characters written as escapes, so that a terminal only shows it.
std::string Printable(std::string_view text);

std::string ToBase64(std::string_view bytes);
std::optional<std::string> FromBase64(std::string_view text);

// Returns nothing unless the whole of `text` is a number that fits.
template <typename Integer>
std::optional<Integer> ParseInteger(std::string_view text, int base = 10) {
  Integer value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

}  // namespace muster
