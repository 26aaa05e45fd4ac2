#include "store/codec/json_text.h"

#include <array>
#include <bit>

#include "store/codec/json_dom.h"

namespace muster {
namespace {

using simdjson::dom::element_type;

absl::Status Unreadable(simdjson::error_code error) {
  if (error == simdjson::DEPTH_ERROR) {
    return BadInput("the JSON is nested more than {} levels deep", kMaxNesting);
  }
  return BadInput("the JSON is malformed: {}", simdjson::error_message(error));
}

simdjson::dom::parser& ThreadParser() {
  thread_local simdjson::dom::parser parser = [] {
    simdjson::dom::parser made;
    Require(made.allocate(4096, kMaxNesting + 1) == simdjson::SUCCESS, "there is memory");
    return made;
  }();
  return parser;
}

using Bytes = uint8_t __attribute__((vector_size(16)));

// For one byte or for each of a vector. 0xE2 starts U+2028 and U+2029, among other characters that
// need nothing.
template <typename Byte>
auto MayNeedEscape(Byte c) {
  return (c < ' ') | (c == '"') | (c == '\\') | (c == '<') | (c == '>') | (c == '&') | (c == 0xE2);
}

bool IsPlain(Bytes bytes) {
  const auto halves = std::bit_cast<std::array<uint64_t, 2>>(MayNeedEscape(bytes));
  return (halves[0] | halves[1]) == 0;
}

// The length of the start of `text` that can be copied as it is.
size_t PlainLength(std::string_view text) {
  size_t length = 0;
  for (Bytes bytes{}; length + sizeof(Bytes) <= text.size(); length += sizeof(Bytes)) {
    std::memcpy(&bytes, &text[length], sizeof(Bytes));
    if (!IsPlain(bytes)) break;
  }
  while (length < text.size() && MayNeedEscape<uint8_t>(text[length]) == 0) ++length;
  return length;
}

// Adds `text` in quotes, unless it needs escapes. It is between one and two `Word`s long, so its
// first and its last word cover it, and most strings take no loop.
template <typename Word>
bool AddIfPlain(Appender& out, std::string_view text) {
  const size_t last = text.size() - sizeof(Word);
  std::array<Word, 2> ends;  // NOLINT(*-member-init)
  std::memcpy(&ends[0], text.data(), sizeof(Word));
  std::memcpy(&ends[1], text.data() + last, sizeof(Word));
  if constexpr (sizeof(Word) == sizeof(Bytes)) {
    if (!IsPlain(ends[0]) || !IsPlain(ends[1])) return false;
  } else {
    using Words = uint64_t __attribute__((vector_size(16)));
    // A narrow word is repeated, since a zero byte is not plain.
    constexpr uint64_t kRepeat = ~uint64_t{0} / Word(~Word{0});
    if (!IsPlain(std::bit_cast<Bytes>(Words{ends[0] * kRepeat, ends[1] * kRepeat}))) return false;
  }
  char* quoted = out.Extend(text.size() + 2);
  std::memcpy(quoted + 1, &ends[0], sizeof(Word));
  std::memcpy(quoted + 1 + last, &ends[1], sizeof(Word));
  quoted[0] = quoted[text.size() + 1] = '"';
  return true;
}

bool AddIfShortAndPlain(Appender& out, std::string_view text) {
  const size_t size = text.size();
  if (size < 4 || size > 32) return false;
  return size < 8    ? AddIfPlain<uint32_t>(out, text)
         : size < 16 ? AddIfPlain<uint64_t>(out, text)
                     : AddIfPlain<Bytes>(out, text);
}

// Adds the first character of `text`, and returns how many bytes that was.
size_t AddEscaped(Appender& out, std::string_view text) {
  if (text.starts_with("\u2028") || text.starts_with("\u2029")) {
    out.Add(text.starts_with("\u2028") ? "\\u2028" : "\\u2029");
    return 3;
  }
  constexpr std::string_view kShort = "\"\\\b\f\n\r\t";
  constexpr std::string_view kLetters = "\"\\bfnrt";
  if (const size_t at = kShort.find(text[0]); at != std::string_view::npos) {
    out.Add('\\');
    out.Add(kLetters[at]);
  } else if (text[0] == '\xE2') {
    out.Add(text[0]);
  } else {
    out.Add(fmt::format("\\u{:04x}", static_cast<int>(text[0])));
  }
  return 1;
}

}  // namespace

absl::StatusOr<simdjson::dom::element> ParseDom(std::string_view text) {
  if (text.empty()) return Unreadable(simdjson::EMPTY);  // simdjson would copy from a null pointer.
  simdjson::dom::element root;
  if (const auto error = ThreadParser().parse(text.data(), text.size()).get(root)) {
    return Unreadable(error);
  }
  return root;
}

Json TreeOf(simdjson::dom::element element) {
  switch (element.type()) {
    case element_type::OBJECT: {
      const simdjson::dom::object object = element.get_object().value_unsafe();
      Json::Members members;
      members.reserve(object.size());
      for (const auto [key, value] : object) members.emplace_back(std::string(key), TreeOf(value));
      return Json::Object(std::move(members));
    }
    case element_type::ARRAY: {
      const simdjson::dom::array array = element.get_array().value_unsafe();
      Json::Array items;
      items.reserve(array.size());
      for (const auto item : array) items.push_back(TreeOf(item));
      return items;
    }
    case element_type::STRING:
      return element.get_string().value_unsafe();
    case element_type::INT64:
      return element.get_int64().value_unsafe();
    case element_type::UINT64:
    case element_type::DOUBLE:
      return element.get_double().value_unsafe();
    case element_type::BOOL:
      return element.get_bool().value_unsafe();
    case element_type::NULL_VALUE:
      break;
  }
  return {};
}

absl::StatusOr<Json> ParseJson(std::string_view text) {
  ASSIGN_OR_RETURN(const auto root, ParseDom(text));
  return TreeOf(root);
}

absl::StatusOr<std::vector<Json>> ParseJsonStream(std::string_view text) {
  const simdjson::padded_string padded(text);
  simdjson::dom::document_stream stream;
  if (const auto error = ThreadParser().parse_many(padded, padded.size()).get(stream)) {
    return Unreadable(error);
  }
  std::vector<Json> documents;
  for (auto document : stream) {
    if (document.error() != simdjson::SUCCESS) return Unreadable(document.error());
    documents.push_back(TreeOf(document.value_unsafe()));
  }
  if (stream.truncated_bytes() > 0) return BadInput("the JSON ends in the middle of a document");
  return documents;
}

std::string ToText(const Json& json) {
  return Encoded([&](Appender& out) { AddJson(out, json); });
}

void AddJson(Appender& out, const Json& json) {
  if (json.is_object()) {
    out.Add('{');
    for (const Json::Member& member : json.members()) {
      if (&member != json.members().data()) out.Add(',');
      AddJsonString(out, member.key);
      out.Add(':');
      AddJson(out, member.value);
    }
    out.Add('}');
  } else if (json.is_array()) {
    out.Add('[');
    for (const Json& item : json.items()) {
      if (&item != json.items().data()) out.Add(',');
      AddJson(out, item);
    }
    out.Add(']');
  } else if (json.is_string()) {
    AddJsonString(out, json.text());
  } else if (json.is_integer()) {
    out.AddDecimal(json.integer());
  } else if (json.is_real()) {
    out.Add(fmt::format("{}", json.real()));
  } else {
    out.Add(json.is_null() ? "null" : json.boolean() ? "true" : "false");
  }
}

void AddJsonString(Appender& out, std::string_view text) {
  if (AddIfShortAndPlain(out, text)) return;
  out.Add('"');
  while (true) {
    const size_t plain = PlainLength(text);
    out.Add(text.substr(0, plain));
    if (plain == text.size()) break;
    text.remove_prefix(plain + AddEscaped(out, text.substr(plain)));
  }
  out.Add('"');
}

std::string Indented(std::string_view text, int spaces) {
  std::string indented;
  size_t depth = 0;
  const auto new_line = [&] { indented.append("\n").append(depth * spaces, ' '); };
  for (size_t i = 0; i < text.size(); ++i) {
    const size_t start = i;
    const std::string_view pair = text.substr(i, 2);
    if (text[i] == '"') {
      for (++i; i < text.size() && text[i] != '"';) i += text[i] == '\\' ? 2 : 1;
    } else if (pair == "{}" || pair == "[]") {
      ++i;
    } else if (text[i] == '}' || text[i] == ']') {
      --depth;
      new_line();
    }
    const std::string_view token = text.substr(start, i + 1 - start);
    indented.append(token).append(token == ":" ? " " : "");
    if (token == "{" || token == "[") ++depth;
    if (token == "{" || token == "[" || token == ",") new_line();
  }
  return indented;
}

bool IsUtf8(std::string_view text) { return simdjson::validate_utf8(text); }

std::string ValidUtf8(std::string_view text) {
  std::string valid(text);
  if (!IsUtf8(text))
    std::ranges::replace_if(
        valid, [](char c) { return (c & 0x80) != 0; }, '?');
  return valid;
}

}  // namespace muster
