#include "store/codec/yaml.h"

#include <absl/cleanup/cleanup.h>
#include <yaml.h>

#include <cmath>

#include "store/base/string_map.h"
#include "store/base/text.h"
#include "store/codec/json_text.h"

namespace muster {
namespace {

// Aliases may expand a document by this much, which stops a short one from filling the memory.
constexpr size_t kMaxAliasBytes = size_t{32} << 20;
constexpr size_t kMaxComplaints = 100;

std::string_view View(const yaml_char_t* text) {
  return text != nullptr ? reinterpret_cast<const char*>(text) : "";
}

std::optional<Json> ResolveNumber(std::string_view text) {
  if (!Has("+-.0123456789", text.substr(0, 1))) return std::nullopt;
  std::string plain = Lower(text);
  std::erase(plain, '_');
  std::string_view digits = plain;
  const bool negative = ConsumePrefix(digits, "-");
  if (!negative) ConsumePrefix(digits, "+");
  if (digits.empty() || !Has(".0123456789", digits.substr(0, 1))) return std::nullopt;

  std::string_view whole = digits;
  const int base = ConsumePrefix(whole, "0x")                             ? 16
                   : ConsumePrefix(whole, "0b")                           ? 2
                   : ConsumePrefix(whole, "0o") || whole.starts_with('0') ? 8
                                                                          : 10;
  if (const auto integer = ParseInteger<int64_t>(Concat(negative ? "-" : "", whole), base))
    return *integer;
  double real = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), real);
  if (error != std::errc() || end != digits.end()) return std::nullopt;
  if (negative) real = -real;
  // JSON cannot tell 1.0 from 1, so kubectl sends it as an integer.
  return real == std::trunc(real) && std::abs(real) < 1e18 ? Json(static_cast<int64_t>(real))
                                                           : Json(real);
}

// What a scalar means when it has no quotes.
Json Resolve(std::string_view text) {
  if (IsOneOf(text, {"", "~", "null", "Null", "NULL"})) return {};
  if (IsOneOf(text, {"true", "True", "TRUE", "y", "Y", "yes", "Yes", "YES", "on", "On", "ON"}))
    return true;
  if (IsOneOf(text, {"false", "False", "FALSE", "n", "N", "no", "No", "NO", "off", "Off", "OFF"}))
    return false;
  return ResolveNumber(text).value_or(text);
}

class Reader {
 public:
  explicit Reader(std::string_view text) {
    yaml_parser_initialize(&parser_);
    yaml_parser_set_input_string(
        &parser_, reinterpret_cast<const unsigned char*>(text.empty() ? "" : text.data()),
        text.size());
  }
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  absl::StatusOr<Documents> ReadAll() {
    while (event_.type != YAML_STREAM_END_EVENT) {
      const bool starts_document = event_.type == YAML_DOCUMENT_START_EVENT;
      RETURN_IF_ERROR(Advance());
      if (!starts_document) continue;
      ASSIGN_OR_RETURN(Json document, ReadNode(0));
      if (!document.is_null()) result_.documents.push_back(std::move(document));
    }
    return std::move(result_);
  }

 private:
  struct Anchored {
    Json value;
    size_t bytes = 0;
    int height = 0;
  };

  absl::Status Advance() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) != 0) return absl::OkStatus();
    return BadInput("the YAML is malformed at line {}: {}", parser_.problem_mark.line + 1,
                    parser_.problem != nullptr ? parser_.problem : "out of memory");
  }

  absl::Status Refuse(std::string_view problem) const {
    return BadInput("the YAML at line {} {}", event_.start_mark.line + 1, problem);
  }

  absl::Status Reach(int depth) {
    deepest_ = std::max(deepest_, depth);
    if (depth <= kMaxNesting) return absl::OkStatus();
    return Refuse(fmt::format("is nested more than {} levels deep", kMaxNesting));
  }

  absl::Status CountCopy(size_t bytes) {
    copied_bytes_ += bytes;
    return copied_bytes_ <= kMaxAliasBytes ? absl::OkStatus() : Refuse("has too many aliases");
  }

  // Reads the node that starts at the current event, and stops at its last event.
  absl::StatusOr<Json> ReadNode(int depth) {
    if (event_.type == YAML_ALIAS_EVENT) return ReadAlias(depth);
    const std::string anchor(View(event_.type == YAML_SCALAR_EVENT ? event_.data.scalar.anchor
                                  : event_.type == YAML_SEQUENCE_START_EVENT
                                      ? event_.data.sequence_start.anchor
                                      : event_.data.mapping_start.anchor));
    const size_t bytes_before = std::exchange(bytes_, bytes_ + sizeof(Json::Member));
    const int deepest_before = std::exchange(deepest_, 0);
    RETURN_IF_ERROR(Reach(depth));
    ASSIGN_OR_RETURN(Json node, event_.type == YAML_SCALAR_EVENT           ? ReadScalar()
                                : event_.type == YAML_SEQUENCE_START_EVENT ? ReadSequence(depth)
                                                                           : ReadMapping(depth));
    if (!anchor.empty()) {
      RETURN_IF_ERROR(CountCopy(bytes_ - bytes_before));
      anchors_[anchor] = {node, bytes_ - bytes_before, deepest_ - depth};
    }
    deepest_ = std::max(deepest_, deepest_before);
    return node;
  }

  absl::StatusOr<Json> ReadAlias(int depth) {
    const auto at = anchors_.find(View(event_.data.alias.anchor));
    if (at == anchors_.end()) return Refuse("names an unknown anchor");
    bytes_ += at->second.bytes;
    RETURN_IF_ERROR(CountCopy(at->second.bytes));
    RETURN_IF_ERROR(Reach(depth + at->second.height));
    return at->second.value;
  }

  absl::StatusOr<Json> ReadScalar() {
    const auto& scalar = event_.data.scalar;
    const std::string_view text(reinterpret_cast<const char*>(scalar.value), scalar.length);
    bytes_ += text.size();
    const std::string_view tag = View(scalar.tag);
    if (tag == "tag:yaml.org,2002:binary") {
      const std::optional<std::string> bytes = FromBase64(text);
      if (!bytes) return Refuse("is marked as binary, but is not base64");
      return ValidUtf8(*bytes);
    }
    const bool is_typed =
        tag.empty() ? scalar.style == YAML_PLAIN_SCALAR_STYLE
                    : IsOneOf(tag, {YAML_INT_TAG, YAML_FLOAT_TAG, YAML_BOOL_TAG, YAML_NULL_TAG});
    return is_typed ? Resolve(text) : Json(text);
  }

  absl::StatusOr<Json> ReadSequence(int depth) {
    Json::Array items;
    while (true) {
      RETURN_IF_ERROR(Advance());
      if (event_.type == YAML_SEQUENCE_END_EVENT) return items;
      ASSIGN_OR_RETURN(items.emplace_back(), ReadNode(depth + 1));
    }
  }

  absl::StatusOr<Json> ReadMapping(int depth) {
    Json::Members members;
    StringSet seen;
    while (true) {
      RETURN_IF_ERROR(Advance());
      if (event_.type == YAML_MAPPING_END_EVENT) return Json::Object(std::move(members));
      const bool is_plain =
          event_.type == YAML_SCALAR_EVENT && event_.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
      ASSIGN_OR_RETURN(const Json key, ReadNode(depth + 1));
      if (key.is_null() || key.is_array() || key.is_object())
        return Refuse("has a key that is not a scalar");
      std::string name = key.is_string() ? key.text() : ToText(key);
      if (!seen.insert(name).second && name != "<<" && result_.complaints.size() < kMaxComplaints) {
        result_.complaints.push_back(
            fmt::format("duplicate field {} at line {}", Quoted(name), event_.start_mark.line + 1));
      }
      RETURN_IF_ERROR(Advance());
      ASSIGN_OR_RETURN(Json value, ReadNode(depth + 1));
      if (is_plain && name == "<<") {
        RETURN_IF_ERROR(Merge(std::move(value), members));
      } else {
        members.emplace_back(std::move(name), std::move(value));
      }
    }
  }

  // Later members win, and of several merged mappings the first does.
  absl::Status Merge(Json source, Json::Members& members) const {
    Json::Array sources =
        source.is_array() ? std::move(source.mutable_items()) : Json::Array(1, source);
    for (auto each = sources.rbegin(); each != sources.rend(); ++each) {
      if (!each->is_object()) return Refuse("merges something that is not a mapping");
      std::ranges::move(each->TakeMembers(), std::back_inserter(members));
    }
    return absl::OkStatus();
  }

  yaml_parser_t parser_{};
  yaml_event_t event_{};
  StringMap<Anchored> anchors_;
  size_t bytes_ = 0;
  size_t copied_bytes_ = 0;
  int deepest_ = 0;
  Documents result_;
};

void Emit(yaml_emitter_t& emitter, const Json& json) {
  yaml_event_t event;
  const auto emit = [&](int initialized) {
    Require(initialized != 0 && yaml_emitter_emit(&emitter, &event) != 0,
            "JSON can be written as YAML");
  };
  if (json.is_object()) {
    emit(yaml_mapping_start_event_initialize(&event, nullptr, nullptr, 1, YAML_ANY_MAPPING_STYLE));
    for (const auto& [key, value] : json.members()) {
      Emit(emitter, key);
      Emit(emitter, value);
    }
    emit(yaml_mapping_end_event_initialize(&event));
  } else if (json.is_array()) {
    emit(
        yaml_sequence_start_event_initialize(&event, nullptr, nullptr, 1, YAML_ANY_SEQUENCE_STYLE));
    for (const Json& item : json.items()) Emit(emitter, item);
    emit(yaml_sequence_end_event_initialize(&event));
  } else {
    std::string text = json.is_string() ? ValidUtf8(json.text()) : ToText(json);
    // Other readers take digits with '-' or ':' among them for dates and sexagesimal numbers.
    const bool is_ambiguous =
        json.is_string() && (!Resolve(text).is_string() || text == "<<" ||
                             (text.find_first_not_of("0123456789-:.TZ") == std::string::npos &&
                              text.find_first_of("-:") != std::string::npos));
    const yaml_scalar_style_t style = is_ambiguous      ? YAML_DOUBLE_QUOTED_SCALAR_STYLE
                                      : Has(text, "\n") ? YAML_LITERAL_SCALAR_STYLE
                                                        : YAML_ANY_SCALAR_STYLE;
    emit(yaml_scalar_event_initialize(&event, nullptr, nullptr,
                                      reinterpret_cast<yaml_char_t*>(text.data()),
                                      static_cast<int>(text.size()), 1, 1, style));
  }
}

}  // namespace

absl::StatusOr<Documents> ParseDocuments(std::string_view text) {
  ConsumePrefix(text, "\uFEFF");
  if (!Trim(text).starts_with('{')) return Reader(text).ReadAll();
  // JSON documents need no `---` between them, and YAML may start with a brace too.
  auto json = ParseJsonStream(text);
  if (json.ok()) return Documents{.documents = *std::move(json)};
  auto yaml = Reader(text).ReadAll();
  if (yaml.ok()) return yaml;
  return BadInput("{}; as YAML, {}", MessageOf(json.status()), MessageOf(yaml.status()));
}

absl::StatusOr<Json> ParseDocument(std::string_view text, std::vector<std::string>* complaints) {
  ASSIGN_OR_RETURN(Documents parsed, ParseDocuments(text));
  if (parsed.documents.size() != 1)
    return BadInput("expected one document, but found {}", parsed.documents.size());
  if (complaints != nullptr) std::ranges::move(parsed.complaints, std::back_inserter(*complaints));
  return std::move(parsed.documents.front());
}

std::string ToYaml(const Json& json) {
  std::string text;
  yaml_emitter_t emitter;
  yaml_emitter_initialize(&emitter);
  const absl::Cleanup release = [&] { yaml_emitter_delete(&emitter); };
  yaml_emitter_set_unicode(&emitter, 1);
  yaml_emitter_set_width(&emitter, -1);
  yaml_emitter_set_output(
      &emitter,
      [](void* target, unsigned char* bytes, size_t size) {
        static_cast<std::string*>(target)->append(reinterpret_cast<const char*>(bytes), size);
        return 1;
      },
      &text);
  yaml_event_t event;
  yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING);
  yaml_emitter_emit(&emitter, &event);
  yaml_document_start_event_initialize(&event, nullptr, nullptr, nullptr, 1);
  yaml_emitter_emit(&emitter, &event);
  Emit(emitter, json);
  yaml_document_end_event_initialize(&event, 1);
  yaml_emitter_emit(&emitter, &event);  // Which also flushes.
  return text;
}

}  // namespace muster
