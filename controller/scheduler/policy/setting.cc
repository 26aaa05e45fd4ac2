#include "controller/scheduler/policy/setting.h"

#include <cmath>

#include "store/base/text.h"
#include "store/base/time.h"
#include "store/codec/json_text.h"

namespace muster {

Setting Setting::Below(const Json& value, std::string path) const {
  Setting below(value, *first_problem_);
  below.path_ = std::move(path);
  return below;
}

Setting Setting::operator[](std::string_view name) const {
  Expect(value_->is_object(), "a map");
  return Below((*value_)[name], Concat(path_, path_.empty() ? "" : ".", name));
}

std::vector<Setting> Setting::Items() const {
  Expect(value_->is_array(), "a list");
  std::vector<Setting> items;
  for (const Json& item : value_->items())
    items.push_back(Below(item, fmt::format("{}[{}]", path_, items.size())));
  return items;
}

void Setting::AllowOnly(Names fields) const {
  Expect(value_->is_object(), "a map");
  for (const Json::Member& member : value_->members()) {
    if (IsOneOf(member.key, fields)) continue;
    (*this)[Printable(Shortened(member.key, 80))].Refuse(
        Concat("unknown field; the fields here are ", Join(fields, ", ")));
  }
}

bool Setting::Boolean() const {
  Expect(value_->is_bool(), "true or false");
  return value_->boolean();
}

int32_t Setting::Integer(int32_t fallback, int32_t least, int32_t most) const {
  // Some programs write every number with a point.
  const double number = value_->number();
  const bool is_whole = value_->is_integer() || (value_->is_real() && std::trunc(number) == number);
  if (is_whole && number >= least && number <= most) return static_cast<int32_t>(number);
  Expect(false, fmt::format("a whole number from {} to {}", least, most));
  return fallback;
}

const std::string& Setting::Text() const {
  Expect(value_->is_string(), "a string");
  return value_->text();
}

const std::string& Setting::RequiredText(NameCheck check) const {
  const std::string& text = Text();
  if (text.empty()) {
    Refuse("is required");
  } else if (check != nullptr && !check(text).empty()) {
    Refuse(Concat(Quoted(text), ": ", check(text)));
  }
  return text;
}

std::string_view Setting::Choice(Names choices, std::string_view fallback) const {
  if (IsOneOf(Text(), choices)) return Text();
  if (!Text().empty()) Expect(false, Join(choices, " or "));
  if (fallback.empty()) Refuse(Concat("is required, and must be ", Join(choices, " or ")));
  return fallback;
}

void Setting::CheckDuration() const {
  Expect(ParseDuration(value_->text()) >= Duration::zero(), "a time such as 10s");
}

void Setting::Refuse(std::string_view why) const {
  first_problem_->Update(BadInput("{}{}{}", path_, path_.empty() ? "" : ": ", why));
}

void Setting::Expect(bool holds, std::string_view what) const {
  if (holds || !is_given()) return;
  const std::string found = value_->is_object()   ? "a map"
                            : value_->is_array()  ? "a list"
                            : value_->is_string() ? Quoted(value_->text())
                                                  : ToText(*value_);
  Refuse(Concat("must be ", what, ", not ", found));
}

}  // namespace muster
