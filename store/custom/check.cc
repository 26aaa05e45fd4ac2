#include <cmath>

#include "store/base/text.h"
#include "store/codec/json_text.h"
#include "store/custom/structure.h"
#include "store/value/entries.h"
#include "store/value/go_pattern.h"
#include "store/value/string_formats.h"

namespace muster {
namespace {

std::string_view TypeName(const Json& value) {
  if (value.is_integer() || (value.is_real() && value.real() == std::trunc(value.real())))
    return "integer";
  return value.is_real()     ? "number"
         : value.is_string() ? "string"
         : value.is_bool()   ? "boolean"
         : value.is_array()  ? "array"
         : value.is_object() ? "object"
                             : "null";
}

bool HasType(const SchemaProps& schema, std::string_view type) {
  if (schema.x_kubernetes_int_or_string()) return IsOneOf(type, {"integer", "string"});
  return schema.type().empty() || schema.type() == type ||
         (schema.type() == "number" && type == "integer");
}

void CheckNumber(const SchemaProps& schema, const Json& value, const Path& at) {
  const double number = value.number();
  const auto refuse = [&](std::string_view relation, double bound) {
    at.Invalid(fmt::format("{} should be {} {}", ToText(value), relation, bound));
  };
  if (schema.has_maximum() &&
      (schema.exclusive_maximum() ? number >= schema.maximum() : number > schema.maximum())) {
    refuse(schema.exclusive_maximum() ? "less than" : "less than or equal to", schema.maximum());
  }
  if (schema.has_minimum() &&
      (schema.exclusive_minimum() ? number <= schema.minimum() : number < schema.minimum())) {
    refuse(schema.exclusive_minimum() ? "greater than" : "greater than or equal to",
           schema.minimum());
  }
  if (schema.multiple_of() > 0 && std::abs(std::remainder(number / schema.multiple_of(), 1)) > 1e-9)
    refuse("a multiple of", schema.multiple_of());
}

void CheckEnum(const SchemaProps& schema, const Json& value, const Path& at) {
  if (schema.enum_().empty()) return;
  const std::string text = ToText(value);
  if (std::ranges::find(schema.enum_(), text, &apiextensionsv1::JSON::raw) != schema.enum_().end())
    return;
  std::vector<std::string_view> choices;
  for (const auto& choice : schema.enum_()) choices.push_back(choice.raw());
  at.Report("FieldValueNotSupported", Concat("Unsupported value: ", Shortened(text, 300)),
            "supported values: " + Join(choices, ", "));
}

void CheckCount(int64_t count, std::optional<int64_t> most, int64_t least, std::string_view noun,
                const Path& at) {
  if (most && count > *most)
    at.Report("FieldValueTooMany", fmt::format("Too many: {}", count),
              fmt::format("must have at most {} {}", *most, noun));
  if (count < least) at.Invalid(count, fmt::format("should have at least {} {}", least, noun));
}

bool HasIdentities(const SchemaProps& list) {
  return IsOneOf(list.x_kubernetes_list_type(), {"set", "map"});
}

// What tells an item of a set or a map from the others.
std::string IdentityOf(const SchemaProps& list, const Json& item) {
  if (list.x_kubernetes_list_type() == "set") return ToText(item);
  Json keys = Json::Object();
  for (const std::string& key : list.x_kubernetes_list_map_keys()) keys.Slot(key) = item[key];
  return ToText(keys);
}

}  // namespace

OldItems::OldItems(const SchemaProps& list, const Json* old) : list_(list) {
  if (old == nullptr || !HasIdentities(list)) return;
  for (const Json& item : old->items()) items_[IdentityOf(list, item)] = &item;
}

const Json* OldItems::Find(const Json& item) const {
  const auto at = items_.empty() ? items_.end() : items_.find(IdentityOf(list_, item));
  return at != items_.end() ? at->second : nullptr;
}

ValueChecker::ValueChecker(const SchemaProps& root) { CompilePatterns(root); }

void ValueChecker::CompilePatterns(const SchemaProps& schema) {
  if (!schema.pattern().empty() && !patterns_.contains(schema.pattern()))
    patterns_[schema.pattern()] = CompileGoPattern(schema.pattern());
  for (const auto& property : schema.properties()) CompilePatterns(property.value());
  for (const auto* list : {&schema.all_of(), &schema.any_of(), &schema.one_of()}) {
    for (const SchemaProps& each : *list) CompilePatterns(each);
  }
  if (schema.items().has_schema()) CompilePatterns(schema.items().schema());
  if (schema.additional_properties().has_schema())
    CompilePatterns(schema.additional_properties().schema());
  if (schema.has_not_()) CompilePatterns(schema.not_());
}

void ValueChecker::Check(const SchemaProps& schema, const Json& value, const Json* old,
                         const Path& at, const Path& top) const {
  if ((old != nullptr && *old == value) || (value.is_null() && schema.nullable())) return;
  if (!HasType(schema, TypeName(value))) {
    return at.Report(
        "FieldValueTypeInvalid", Concat("Invalid value: \"", TypeName(value), "\""),
        "must be of type " + (schema.type().empty() ? "integer or string" : schema.type()));
  }
  CheckEnum(schema, value, at);
  CheckJunctors(schema, value, at, top);
  if (value.is_string()) CheckString(schema, value.text(), at);
  if (value.is_integer() || value.is_real()) CheckNumber(schema, value, at);
  if (value.is_array()) CheckList(schema, value, old, at, top);
  if (value.is_object()) CheckObject(schema, value, old, at, top);
}

void ValueChecker::CheckString(const SchemaProps& schema, const std::string& text,
                               const Path& at) const {
  const int64_t characters = std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; });
  if (schema.has_max_length() && characters > schema.max_length())
    return at.TooLong(schema.max_length());
  if (characters < schema.min_length())
    return at.Invalid(text, fmt::format("should be at least {} chars long", schema.min_length()));
  if (!schema.pattern().empty() && !RE2::PartialMatch(text, *patterns_.at(schema.pattern())))
    at.Invalid(text, Concat("should match '", schema.pattern(), "'"));
  if (!HasFormat(schema.format(), text))
    at.Report("FieldValueTypeInvalid", "Invalid value: " + Quoted(text),
              "must be of type " + schema.format());
}

void ValueChecker::CheckList(const SchemaProps& schema, const Json& list, const Json* old,
                             const Path& at, const Path& top) const {
  const Json::Array& items = list.items();
  CheckCount(std::ssize(items),
             schema.has_max_items() ? std::optional(schema.max_items()) : std::nullopt,
             schema.min_items(), "items", at);
  const OldItems old_items(schema, old);
  StringSet seen;
  for (int i = 0; i < std::ssize(items); ++i) {
    if (HasIdentities(schema)) at[i].Unique(seen, IdentityOf(schema, items[i]));
    Check(schema.items().schema(), items[i], old_items.Find(items[i]), at[i], top);
  }
}

void ValueChecker::CheckObject(const SchemaProps& schema, const Json& object, const Json* old,
                               const Path& at, const Path& top) const {
  CheckCount(std::ssize(object.members()),
             schema.has_max_properties() ? std::optional(schema.max_properties()) : std::nullopt,
             schema.min_properties(), "properties", at);
  for (const std::string& key : schema.required()) {
    if (object.Find(key) == nullptr) at[key].Required();
  }
  if (schema.x_kubernetes_embedded_resource()) {
    for (const std::string_view key : {"apiVersion", "kind"}) at[key].Present(object[key].text());
  }
  for (const auto& [key, value] : object.members()) {
    if (const SchemaProps* own = SchemaOfMember(schema, key))
      Check(*own, value, old != nullptr ? old->Find(key) : nullptr, at[key], top);
  }
}

// As in Kubernetes, a junctor fails for the whole object, and adds the causes of its closest
// option.
void ValueChecker::CheckJunctors(const SchemaProps& schema, const Json& value, const Path& at,
                                 const Path& top) const {
  if (schema.all_of().empty() && schema.any_of().empty() && schema.one_of().empty() &&
      !schema.has_not_())
    return;
  const std::string whole_path = at.ToString();
  std::string_view path = std::string_view(whole_path).substr(top.ToString().size());
  ConsumePrefix(path, ".");
  const auto faults = [&](const SchemaProps& option) {
    std::vector<Cause> causes;
    const Path own_top(causes);
    Check(option, value, nullptr, own_top[path], own_top);
    return causes;
  };
  const auto refuse = [&](std::string_view why) {
    top.Invalid("", Concat(Quoted(path), " must ", why));
  };
  const auto choose = [&](const Repeated<SchemaProps>& options, int most, std::string_view why) {
    std::vector<std::vector<Cause>> all(options.size());
    std::ranges::transform(options, all.begin(), faults);
    const auto valid = std::ranges::count(all, 0, &std::vector<Cause>::size);
    if (options.empty() || (valid > 0 && valid <= most)) return;
    refuse(why);
    for (const Cause& cause : *std::ranges::min_element(all, {}, &std::vector<Cause>::size))
      top[cause.field].Report(cause.reason, cause.message, "");
  };
  for (const SchemaProps& each : schema.all_of()) Check(each, value, nullptr, at, top);
  choose(schema.any_of(), schema.any_of_size(), "validate at least one schema (anyOf)");
  choose(schema.one_of(), 1, "validate one and only one schema (oneOf)");
  if (schema.has_not_() && faults(schema.not_()).empty()) refuse("not validate the schema (not)");
}

}  // namespace muster
