#include "apiserver/rest/url.h"

#include "store/base/text.h"
#include "store/codec/json_text.h"
#include "store/value/web_url.h"

namespace muster {

absl::StatusOr<std::string> Unescape(std::string_view text, char plus) {
  std::optional<std::string> plain = PercentDecoded(text, plus);
  if (!plain) return BadInput("the URL has a malformed escape in {}", Quoted(text));
  if (!IsUtf8(*plain)) return BadInput("the URL is not UTF-8");
  return *std::move(plain);
}

absl::StatusOr<Url> Url::Parse(std::string_view target) {
  const auto [path, query] = Cut(target, '?');
  Url url;
  const std::vector<std::string_view> segments = Split(path, '/');
  url.segments_.reserve(segments.size());
  for (const std::string_view segment : segments) {
    if (segment.empty()) continue;
    ASSIGN_OR_RETURN(url.segments_.emplace_back(), Unescape(segment, '+'));
    if (muster::Has(url.segments_.back(), "/"))
      return BadInput("a name in the URL may not contain '/'");
  }
  for (const std::string_view parameter : Split(query, '&')) {
    auto& [name, value] = url.parameters_.emplace_back();
    ASSIGN_OR_RETURN(name, Unescape(Cut(parameter, '=').first, ' '));
    ASSIGN_OR_RETURN(value, Unescape(Cut(parameter, '=').second, ' '));
  }
  return url;
}

std::string Url::path() const { return "/" + Join(segments_, "/"); }

bool Url::Has(std::string_view name) const {
  return std::ranges::any_of(parameters_,
                             [&](const auto& parameter) { return parameter.first == name; });
}

std::string_view Url::Get(std::string_view name) const {
  for (const auto& [key, value] : parameters_) {
    if (key == name) return value;
  }
  return {};
}

bool Url::Flag(std::string_view name) const {
  return Has(name) && !IsOneOf(Lower(Get(name)), {"false", "0"});
}

absl::StatusOr<std::optional<int64_t>> Url::Integer(std::string_view name) const {
  const std::string_view text = Get(name);
  const auto number = ParseInteger<int64_t>(text);
  if (!number && !text.empty())
    return BadInput("{} must be an integer, not {}", name, Quoted(text));
  return number;
}

}  // namespace muster
