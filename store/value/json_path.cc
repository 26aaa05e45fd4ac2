#include "store/value/json_path.h"

#include "store/base/text.h"
#include "store/codec/json_text.h"

namespace muster {
namespace {

std::optional<std::string_view> Unquoted(std::string_view text) {
  if (text.size() < 2 || text.front() != text.back() || !Has("'\"", text.substr(0, 1)))
    return std::nullopt;
  return text.substr(1, text.size() - 2);
}

// A backslash lets a key hold a dot, as in `.labels.example\.com/tier`.
std::string TakeKey(std::string_view& text) {
  std::string key;
  for (; !text.empty() && text[0] != '.' && text[0] != '['; text.remove_prefix(1)) {
    if (text[0] == '\\' && text.size() > 1) text.remove_prefix(1);
    key += text[0];
  }
  return key;
}

}  // namespace

std::optional<JsonPath> JsonPath::Parse(std::string_view text) {
  JsonPath path;
  while (!text.empty() && path.steps_.size() < kMaxNesting) {
    if (ConsumePrefix(text, ".")) {
      std::string key = TakeKey(text);
      if (key.empty() && !text.starts_with('[')) return std::nullopt;
      if (!key.empty())
        path.steps_.push_back({key == "*" ? Step::Kind::kAll : Step::Kind::kKey, std::move(key)});
      continue;
    }
    if (!ConsumePrefix(text, "[") || !Has(text, "]")) return std::nullopt;
    const auto [inside, rest] = Cut(text, ']');
    std::optional<Step> step = ParseBracket(Trim(inside));
    if (!step) return std::nullopt;
    path.steps_.push_back(*std::move(step));
    text = rest;
  }
  return text.empty() ? std::optional(std::move(path)) : std::nullopt;
}

std::optional<JsonPath::Step> JsonPath::ParseBracket(std::string_view inside) {
  if (inside == "*") return Step{Step::Kind::kAll};
  if (const auto key = Unquoted(inside)) return Step{.key = std::string(*key)};
  if (const auto index = ParseInteger<int32_t>(Cut(inside, ':').first))
    return Step{.kind = Step::Kind::kIndex, .index = *index};
  if (!inside.ends_with(')') || !ConsumePrefix(inside, "?(")) return std::nullopt;
  inside = Trim(inside.substr(0, inside.size() - 1));
  const size_t comparison = std::min(inside.find("=="), inside.find("!="));
  std::string_view left = Trim(inside.substr(0, comparison));
  const std::optional<JsonPath> operand = ConsumePrefix(left, "@") ? Parse(left) : std::nullopt;
  if (!operand) return std::nullopt;
  Step step{.kind = Step::Kind::kFilter, .operand = operand->steps_};
  if (comparison == std::string_view::npos) return step;
  const std::string_view right = Trim(inside.substr(comparison + 2));
  const auto text = Unquoted(right);
  step.literal = text ? Json(*text) : ParseJson(right).value_or(Json());
  step.is_negated = inside[comparison] == '!';
  return step;
}

const Json& JsonPath::First(const Json& root) const {
  static const Json kNull;
  const Json* found = Follow(steps_, 0, root);
  return found != nullptr ? *found : kNull;
}

const Json* JsonPath::Follow(const std::vector<Step>& steps, size_t next, const Json& value) {
  if (next == steps.size()) return &value;
  const Step& step = steps[next];
  const Json* found = nullptr;
  const auto enter = [&](const Json* child) {
    if (found == nullptr && child != nullptr) found = Follow(steps, next + 1, *child);
  };
  const Json::Array& items = value.items();
  switch (step.kind) {
    case Step::Kind::kKey:
      enter(value.Find(step.key));
      break;
    case Step::Kind::kIndex:
      if (const size_t at = step.index + (step.index < 0 ? std::ssize(items) : 0);
          at < items.size())
        enter(&items[at]);
      break;
    case Step::Kind::kAll:
      for (const Json& item : items) enter(&item);
      for (const Json::Member& member : value.members()) enter(&member.value);
      break;
    case Step::Kind::kFilter:
      for (const Json& item : items) {
        const Json* operand = Follow(step.operand, 0, item);
        if (operand != nullptr && (!step.literal || (*operand == *step.literal) != step.is_negated))
          enter(&item);
      }
  }
  return found;
}

std::vector<std::string> JsonPath::Keys() const {
  std::vector<std::string> keys;
  for (const Step& step : steps_) {
    if (step.kind != Step::Kind::kKey) return {};
    keys.push_back(step.key);
  }
  return keys;
}

}  // namespace muster
