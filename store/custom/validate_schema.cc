#include "store/base/text.h"
#include "store/codec/json_text.h"
#include "store/custom/rule_tree.h"
#include "store/value/entries.h"
#include "store/value/go_pattern.h"

namespace muster {
namespace {

class SchemaChecks {
 public:
  explicit SchemaChecks(const SchemaProps& root) : values_(root) {}

  // A junctor's schemas, such as those of `anyOf`, may only constrain what the structure describes.
  void Validate(const SchemaProps& schema, bool is_in_junctor, const Path& at) const {
    ValidateKeywords(schema, at);
    is_in_junctor ? ValidateConstraint(schema, at) : ValidateStructure(schema, at);
    for (const auto& property : schema.properties())
      Validate(property.value(), is_in_junctor, at["properties"].Key(property.key()));
    if (schema.items().has_schema()) Validate(schema.items().schema(), is_in_junctor, at["items"]);
    if (schema.additional_properties().has_schema())
      Validate(schema.additional_properties().schema(), is_in_junctor, at["additionalProperties"]);
    const auto constraint = [&](const SchemaProps& each, const Path& here) {
      Validate(each, true, here);
    };
    at["allOf"].Each(schema.all_of(), constraint);
    at["anyOf"].Each(schema.any_of(), constraint);
    at["oneOf"].Each(schema.one_of(), constraint);
    if (schema.has_not_()) constraint(schema.not_(), at["not"]);
  }

 private:
  static void ValidateKeywords(const SchemaProps& schema, const Path& at) {
    const auto refuse = [&](bool is_used, std::string_view keyword) {
      if (is_used) at[keyword].Forbidden(Concat(keyword, " is not supported"));
    };
    refuse(!schema.id().empty(), "id");
    refuse(schema.has_ref(), "$ref");
    refuse(!schema.pattern_properties().empty(), "patternProperties");
    refuse(!schema.definitions().empty(), "definitions");
    refuse(!schema.dependencies().empty(), "dependencies");
    refuse(schema.has_additional_items(), "additionalItems");
    refuse(schema.unique_items(), "uniqueItems");
    if (!schema.items().json_schemas().empty())
      at["items"].Forbidden("items must be a schema object and not an array");
    if (!schema.type().empty())
      at["type"].OneOf(schema.type(),
                       {"array", "boolean", "integer", "number", "object", "string"});
    if (schema.pattern().empty()) return;
    if (const auto pattern = CompileGoPattern(schema.pattern()); !pattern->ok())
      at["pattern"].Invalid(schema.pattern(),
                            "must be a valid regular expression: " + pattern->error());
  }

  static void ValidateConstraint(const SchemaProps& schema, const Path& at) {
    // The two types of an int-or-string are spelt out in an `anyOf`.
    if (!IsOneOf(schema.type(), {"", "integer", "string"}))
      at["type"].Forbidden("must be empty to be structural");
    if (schema.has_default_()) at["default"].Forbidden("must be undefined to be structural");
    if (!schema.x_kubernetes_validations().empty())
      at["x-kubernetes-validations"].Forbidden("must be empty to be structural");
    if (schema.nullable()) at["nullable"].Forbidden("must be false to be structural");
    if (schema.has_additional_properties())
      at["additionalProperties"].Forbidden("must be undefined to be structural");
  }

  void ValidateStructure(const SchemaProps& schema, const Path& at) const {
    const bool keeps_unknown = schema.x_kubernetes_preserve_unknown_fields();
    if (schema.type().empty() && !keeps_unknown && !schema.x_kubernetes_int_or_string())
      at["type"].Required("must not be empty for specified fields");
    if (schema.type() == "array" && !schema.has_items()) at["items"].Required("must be specified");
    if (schema.has_x_kubernetes_preserve_unknown_fields() && !keeps_unknown)
      at["x-kubernetes-preserve-unknown-fields"].Invalid("must be true or undefined");
    if (schema.x_kubernetes_embedded_resource() && schema.type() != "object")
      at["type"].Invalid(schema.type(), "must be object for an embedded resource");
    const auto& additional = schema.additional_properties();
    if (schema.has_additional_properties() && !schema.properties().empty() &&
        (!additional.allows() || additional.has_schema())) {
      at["additionalProperties"].Forbidden(
          "additionalProperties and properties are mutual exclusive");
    }
    if (schema.has_x_kubernetes_map_type())
      at["x-kubernetes-map-type"].OneOf(schema.x_kubernetes_map_type(), {"atomic", "granular"});
    ValidateListType(schema, at);
    if (!schema.has_default_()) return;
    const Json given = ParseJson(schema.default_().raw()).value_or(Json());
    Json pruned = given;
    std::vector<std::string> unknown;
    PruneUnknown(schema, false, pruned, unknown);
    if (!unknown.empty()) at["default"].Invalid("must not have unknown fields");
    values_.Check(schema, given, nullptr, at["default"]);
  }

  static void ValidateListType(const SchemaProps& schema, const Path& at) {
    const auto& keys = schema.x_kubernetes_list_map_keys();
    const std::string& list_type = schema.x_kubernetes_list_type();
    if (!keys.empty() && list_type != "map")
      at["x-kubernetes-list-type"].Required(
          "must be map if x-kubernetes-list-map-keys is non-empty");
    if (!schema.has_x_kubernetes_list_type()) return;
    at["x-kubernetes-list-type"].OneOf(list_type, {"atomic", "set", "map"});
    if (schema.type() != "array")
      at["type"].Invalid(schema.type(), "must be array if x-kubernetes-list-type is specified");
    if (list_type != "map") return;
    if (keys.empty())
      at["x-kubernetes-list-map-keys"].Required(
          "must not be empty if x-kubernetes-list-type is map");
    const SchemaProps& item = schema.items().schema();
    for (const std::string& key : keys) {
      const SchemaProps* own = Lookup(item.properties(), key);
      if (own == nullptr) {
        at["x-kubernetes-list-map-keys"].Invalid(key,
                                                 "entries must all be names of item properties");
      } else if (!own->has_default_() && !Contains(item.required(), key)) {
        at["items.properties"].Key(key)["default"].Required(
            "a key must have a default or be a required property");
      }
    }
  }

  ValueChecker values_;
};

}  // namespace

void ValidateSchema(const SchemaProps& root, const Path& at) {
  const size_t faults_before = at.causes().size();
  if (!IsOneOf(root.type(), {"", "object"}))
    at["type"].Invalid(root.type(), "must be object at the root");
  if (root.nullable()) at["nullable"].Forbidden("nullable cannot be true at the root");
  if (root.has_additional_properties())
    at["additionalProperties"].Forbidden("must not be used at the root");
  if (const SchemaProps* metadata = Lookup(root.properties(), "metadata")) {
    const auto is_name = [](const auto& property) {
      return IsOneOf(property.key(), {"name", "generateName"});
    };
    if (!std::ranges::all_of(metadata->properties(), is_name) ||
        !metadata->x_kubernetes_validations().empty())
      at["properties[metadata]"].Forbidden(
          "must not specify anything other than name and generateName");
  }
  SchemaChecks(root).Validate(root, false, at);
  if (at.causes().size() > faults_before) return;
  const RuleTree compiled(root, /*is_root=*/true, at);
}

}  // namespace muster
