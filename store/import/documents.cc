#include "store/import/documents.h"

#include "store/base/text.h"
#include "store/codec/json_text.h"

namespace muster {
namespace {

// The largest object has 3 MiB, and indenting can multiply that.
constexpr size_t kMaxDocumentMiB = 32;
// White space, and the bytes of a byte order mark.
constexpr std::string_view kBetweenDocuments = " \t\r\n\xEF\xBB\xBF";

}  // namespace

absl::Status DocumentStream::Feed(std::string_view piece, Visitor visit) {
  size_t start = 0;
  for (size_t at = 0; at < piece.size(); ++at) {
    const char c = piece[at];
    if (c == '\n') ++line_;
    if (depth_ == 0) {
      RETURN_IF_ERROR(Begin(c));
      start = at;
    } else if (is_in_string_) {
      if (c == '\n') return AtStart(Failure("the JSON is cut short within a string"));
      is_in_string_ = c != '"' || is_escaped_;
      is_escaped_ = c == '\\' && !is_escaped_;
    } else if (c == '"') {
      is_in_string_ = true;
    } else if (c == '{') {
      ++depth_;
    } else if (c == '}' && --depth_ == 0) {
      absl::StatusOr<Json> json = ParseJson(document_.append(piece, start, at + 1 - start));
      RETURN_IF_ERROR(AtStart(json.ok() ? visit(*std::move(json)) : json.status()));
      document_.clear();
    }
  }
  if (depth_ > 0) document_.append(piece, start);
  if (document_.size() > kMaxDocumentMiB << 20)
    return AtStart(Failure("the JSON object has not ended after {} MiB", kMaxDocumentMiB));
  return absl::OkStatus();
}

absl::Status DocumentStream::Finish() const {
  return depth_ == 0 ? absl::OkStatus() : AtStart(Failure("the JSON object never ends"));
}

absl::Status DocumentStream::Begin(char first) {
  if (kBetweenDocuments.find(first) != std::string_view::npos) return absl::OkStatus();
  first_line_ = line_;
  if (first == '{') {
    depth_ = 1;
    return absl::OkStatus();
  }
  if (first == '\xFF' || first == '\xFE' || first == '\0')
    return AtStart(Failure("this is not UTF-8 text; save it as that"));
  if (first == '[' || first == ',')
    return AtStart(Failure("events must follow one another, and not be in an array"));
  return AtStart(Failure("expected a JSON object, not {}", Quoted(ValidUtf8({&first, 1}))));
}

absl::Status DocumentStream::AtStart(const absl::Status& error) const {
  return error.ok() ? error : Failure("line {}: {}", first_line_, MessageOf(error));
}

}  // namespace muster
