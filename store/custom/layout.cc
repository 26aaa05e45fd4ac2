#include "store/codec/json_text.h"
#include "store/custom/structure.h"
#include "store/schema/proto/meta_v1.pb.h"
#include "store/value/entries.h"

namespace muster {
namespace {

const Type& StructOf(const SchemaProps& schema, bool is_resource, std::deque<Type>& types);

Field FieldOf(const std::string& name, const SchemaProps& schema, std::deque<Type>& types) {
  Field field{.name = name};
  const SchemaProps* value = &schema;
  if (schema.type() == "array") {
    field.shape = Field::Shape::kList;
    value = &schema.items().schema();
    const std::string& list_type = schema.x_kubernetes_list_type();
    field.list_type = list_type == "map"   ? ListType::kMap
                      : list_type == "set" ? ListType::kSet
                                           : ListType::kAtomic;
    for (const std::string& key : schema.x_kubernetes_list_map_keys()) {
      field.list_keys.push_back(key);
      if (const SchemaProps* own = Lookup(value->properties(), key))
        field.key_defaults.Slot(key) = ParseJson(own->default_().raw()).value_or(Json());
    }
    field.atomic = value->x_kubernetes_map_type() == "atomic";
  } else {
    field.atomic = schema.x_kubernetes_map_type() == "atomic";
    if (schema.additional_properties().has_schema()) {
      field.shape = Field::Shape::kMap;
      value = &schema.additional_properties().schema();
    }
  }
  field.type = &StructOf(*value, value->x_kubernetes_embedded_resource(), types);
  return field;
}

// A value without properties gets a type without members, below which the defaults hold.
const Type& StructOf(const SchemaProps& schema, bool is_resource, std::deque<Type>& types) {
  static const Type kPlain;
  if (schema.properties().empty() && !is_resource) return kPlain;
  Type& type = types.emplace_back();
  if (is_resource)
    type.fields.push_back({.type = &TypeOf<metav1::ObjectMeta>(), .name = "metadata"});
  for (const auto& property : schema.properties())
    type.fields.push_back(FieldOf(property.key(), property.value(), types));
  for (const Field& field : type.fields) {
    if (type.member_index.try_emplace(field.name, type.members.size()).second)
      type.members.push_back(&field);
  }
  return type;
}

}  // namespace

const Type& CompileLayout(const SchemaProps& root, std::deque<Type>& types) {
  return StructOf(root, true, types);
}

}  // namespace muster
