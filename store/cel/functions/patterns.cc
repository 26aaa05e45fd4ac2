#include <re2/re2.h>

#include "store/cel/library.h"
#include "store/cel/utf8.h"
#include "store/value/go_pattern.h"

namespace muster::cel {
namespace {

class Pattern final : public Opaque {
 public:
  explicit Pattern(std::string_view text) : regex_(CompileGoPattern(text)) {}

  std::string_view type_name() const override { return Library::kPattern; }
  const RE2& regex() const { return *regex_; }

 private:
  const std::shared_ptr<const RE2> regex_;
};

// The first match from `start` on. At worst, each byte takes a step for each state of the pattern.
std::optional<std::string_view> Search(Call call, size_t start, bool needs_text) {
  const std::string_view text = call[0].text();
  const RE2& regex = static_cast<const Pattern&>(call[1].opaque()).regex();
  const int64_t states = std::min<int64_t>(regex.ProgramSize(), std::ssize(regex.pattern()) * 4);
  re2::StringPiece match;
  if (!call.meter.Charge(static_cast<int64_t>(text.size() - start) * states / 16) ||
      !regex.Match({text.data(), text.size()}, start, text.size(), RE2::UNANCHORED, &match,
                   needs_text ? 1 : 0))
    return std::nullopt;
  return std::string_view(match.data(), match.size());
}

Value FindAll(Call call) {
  const std::string_view text = call[0].text();
  const int64_t most = call.size() > 2 ? call[2].integer() : -1;
  std::vector<Value> found;
  const char* last_end = nullptr;
  for (size_t start = 0;
       start <= text.size() && std::ssize(found) != most && call.meter.Charge(Meter::kStep);) {
    const std::optional<std::string_view> match = Search(call, start, true);
    if (!match) break;
    // An empty match that touches the one before does not count.
    if (!match->empty() || match->data() != last_end) found.push_back(call[0].Part(*match));
    last_end = match->data() + match->size();
    start = last_end - text.data();
    if (match->empty()) start += start < text.size() ? OffsetOf(text.substr(start), 1) : 1;
  }
  return Value::ListOf(std::move(found));
}

}  // namespace

Value CompilePattern(std::string_view text, Meter& meter) {
  if (!meter.Charge((std::ssize(text) + 10) * Meter::kStep)) return Value::OutOfBudget();
  auto pattern = std::make_shared<const Pattern>(text);
  if (!pattern->regex().ok()) {
    meter.Charge(200'000 * Meter::kStep);  // It may have been too large, which takes long to find.
    return Value::Error(pattern->regex().error());
  }
  meter.Charge(pattern->regex().ProgramSize());
  return std::shared_ptr<const Opaque>(std::move(pattern));
}

void AddPatterns(Library& library) {
  library.Add("string:matches(pattern) bool; matches(string,pattern) bool",
              [](Call call) { return Search(call, 0, false).has_value(); });
  library.Add("string:find(pattern) string",
              [](Call call) { return call[0].Part(Search(call, 0, true).value_or("")); });
  library.Add("string:findAll(pattern) list(string); string:findAll(pattern,int) list(string)",
              FindAll);
}

}  // namespace muster::cel
