#include "apiserver/openapi/definitions.h"

#include <google/protobuf/descriptor.h>

#include "store/base/text.h"
#include "store/custom/custom_resource.h"
#include "store/schema/proto/meta_v1.pb.h"

namespace muster::openapi {
namespace {

constexpr char kMapType[] = "x-kubernetes-map-type";
constexpr char kPreservesUnknown[] = "x-kubernetes-preserve-unknown-fields";

// Clients look some definitions up by name, so these follow Kubernetes' Go packages.
std::string NameOf(const Type& type) {
  if (type.form == Form::kQuantity) return "io.k8s.apimachinery.pkg.api.resource.Quantity";
  if (type.form == Form::kIntOrString) return "io.k8s.apimachinery.pkg.util.intstr.IntOrString";
  const std::string_view file = Split(type.descriptor->file()->name(), '/').back();
  const auto [group, version] = Cut(Cut(file, '.').first, '_');
  if (version.empty()) return Concat("io.k8s.apimachinery.pkg.", group, ".", type.name);
  const std::string_view home = group == "meta"              ? "apimachinery.pkg.apis"
                                : group == "apiextensions"   ? "apiextensions-apiserver.pkg.apis"
                                : group == "apiregistration" ? "kube-aggregator.pkg.apis"
                                : group == "metrics"         ? "metrics.pkg.apis"
                                                             : "api";
  return Concat("io.k8s.", home, ".", group, ".", version, ".", type.name);
}

std::string CustomName(const Resource& resource, std::string_view kind) {
  std::vector<std::string_view> labels = Split(resource.group, '.');
  std::ranges::reverse(labels);
  return Concat(Join(labels, "."), ".", resource.version, ".", kind);
}

Json Formatted(std::string_view type, std::string_view format) {
  return Json::Object({{"type", type}, {"format", format}});
}

Json StringOr(std::string_view type, Dialect dialect) {
  if (dialect == Dialect::kV2) return OfType("string");
  return Json::Object({{"oneOf", Json::Array{OfType("string"), OfType(type)}}});
}

Json ArrayOf(Json items) { return Json::Object({{"type", "array"}, {"items", std::move(items)}}); }

void AddTypeMeta(Json& schema) {
  for (const char* name : {"apiVersion", "kind"})
    schema.Slot("properties").Slot(name) = OfType("string");
}

// Leaves out what v2 cannot say, and what would make kubectl refuse an object that is valid.
void ReduceToV2(Json& schema) {
  for (const char* key : {"allOf", "anyOf", "oneOf", "not", "default"}) schema.Take(key);
  if (schema.Take("nullable").boolean() || schema[kPreservesUnknown].boolean()) {
    for (const char* key : {"type", "properties", "additionalProperties", "items", "required"})
      schema.Take(key);
  }
  if (schema["type"].text() == "array" && !schema["items"].is_object()) schema.Take("type");

  // kubectl takes a null for a missing field, and knows nothing of defaults.
  Json required = schema.Take("required");
  std::erase_if(required.mutable_items(), [&](const Json& name) {
    const Json& property = schema["properties"][name.text()];
    return property["nullable"].boolean() || !property["default"].is_null();
  });
  if (!required.items().empty()) schema.Slot("required") = std::move(required);
}

}  // namespace

Json GroupVersionKind(TypeMeta meta) {
  const auto [api_version, kind] = meta;
  auto [group, version] = Cut(api_version, '/');
  if (version.empty()) std::swap(group, version);
  return Json::Object({{"group", group}, {"version", version}, {"kind", kind}});
}

Json OfType(std::string_view type) { return Json::Object({{"type", type}}); }

Json Definitions::Add(const Type& type) {
  if (!type.is_message() || type.form == Form::kStringList) return SchemaOf(type);
  const std::string name = NameOf(type);
  if (by_name_.Find(name) == nullptr) {
    by_name_.Slot(name);  // Ends the recursion of a type that refers to itself.
    Json schema = SchemaOf(type);
    by_name_.Slot(name) = std::move(schema);
  }
  return Reference(name);
}

Json Definitions::AddKind(const Type& type, TypeMeta meta) {
  Json reference = Add(type);
  by_name_.Slot(NameOf(type)).Slot(kKindExtension) = Json::Array(1, GroupVersionKind(meta));
  return reference;
}

Json Definitions::AddObject(const Resource& resource) {
  if (resource.custom == nullptr) return AddKind(*resource.type, resource.type_meta());
  Json schema = resource.custom->schema();
  Adapt(schema);
  schema.Slot("type") = "object";
  AddObjectMembers(schema);
  return Define(CustomName(resource, resource.type->name), std::move(schema), resource.type_meta());
}

Json Definitions::AddList(const Resource& resource) {
  const bool is_custom = resource.custom != nullptr;
  const std::string kind = is_custom ? resource.custom->list_kind : resource.type->name + "List";
  const std::string item =
      is_custom ? CustomName(resource, resource.type->name) : NameOf(*resource.type);
  Json schema = OfType("object");
  AddTypeMeta(schema);
  schema.Slot("properties").Slot("metadata") = Add(TypeOf<metav1::ListMeta>());
  schema.Slot("properties").Slot("items") = ArrayOf(Reference(item));
  schema.Slot("required") = Json::Array(1, "items");
  return Define(is_custom ? CustomName(resource, kind) : item + "List", std::move(schema),
                {resource.api_version, kind});
}

Json Definitions::Reference(std::string_view name) const {
  const char* place = dialect_ == Dialect::kV2 ? "#/definitions/" : "#/components/schemas/";
  return Json::Object({{"$ref", Concat(place, name)}});
}

Json Definitions::Define(std::string_view name, Json schema, TypeMeta meta) {
  schema.Slot(kKindExtension) = Json::Array(1, GroupVersionKind(meta));
  by_name_.Slot(name) = std::move(schema);
  return Reference(name);
}

Json Definitions::SchemaOf(const Type& type) {
  switch (type.form) {
    case Form::kBool:
      return OfType("boolean");
    case Form::kInt32:
      return Formatted("integer", "int32");
    case Form::kInt64:
      return Formatted("integer", "int64");
    case Form::kDouble:
      return Formatted("number", "double");
    case Form::kString:
    case Form::kDuration:
      return OfType("string");
    case Form::kBytes:
      return Formatted("string", "byte");
    case Form::kStruct:
      return StructSchema(type);
    case Form::kQuantity:
      return StringOr("number", dialect_);
    case Form::kTime:
    case Form::kMicroTime:
      return Formatted("string", "date-time");
    case Form::kIntOrString: {
      Json schema = StringOr("integer", dialect_);
      schema.Slot("format") = "int-or-string";
      return schema;
    }
    case Form::kStringList:
      return ArrayOf(OfType("string"));
    case Form::kRawJson:
      if (type.name != "JSON") return OfType("object");
      break;
    case Form::kSchemaOrBool:
    case Form::kSchemaOrList:
      break;
  }
  return Json::Object();
}

Json Definitions::StructSchema(const Type& type) {
  Json schema = OfType("object");
  if (type.typed) AddTypeMeta(schema);
  for (const Field* field : type.members) {
    schema.Slot("properties").Slot(field->name) = FieldSchema(*field);
    if (field->required) schema.Slot("required").mutable_items().emplace_back(field->name);
  }
  return schema;
}

Json Definitions::FieldSchema(const Field& field) {
  Json schema = Add(*field.type);
  if (field.shape == Field::Shape::kList) {
    schema = ArrayOf(std::move(schema));
    AddListHints(field, schema);
  } else if (field.shape == Field::Shape::kMap) {
    schema = Json::Object({{"type", "object"}, {"additionalProperties", std::move(schema)}});
  }
  if (field.atomic && field.shape != Field::Shape::kList) schema.Slot(kMapType) = "atomic";
  if (!field.patch_strategy.empty())
    schema.Slot("x-kubernetes-patch-strategy") = field.patch_strategy;
  if (!field.merge_key.empty()) schema.Slot("x-kubernetes-patch-merge-key") = field.merge_key;

  // v3 ignores whatever stands beside a reference.
  if (dialect_ == Dialect::kV3 && schema.members().size() > 1 && schema.Find("$ref") != nullptr) {
    Json reference = Json::Object({{"$ref", schema.Take("$ref")}});
    schema.Slot("allOf") = Json::Array(1, reference);
  }
  return schema;
}

void Definitions::AddListHints(const Field& field, Json& schema) {
  schema.Slot("x-kubernetes-list-type") = field.list_type == ListType::kMap   ? "map"
                                          : field.list_type == ListType::kSet ? "set"
                                                                              : "atomic";
  if (!field.list_keys.empty())
    schema.Slot("x-kubernetes-list-map-keys") = Json::List(field.list_keys);
  if (field.type->form != Form::kStruct) return;

  // Muster keeps these hints on the list, and OpenAPI on the type of its items.
  Json& item = by_name_.Slot(NameOf(*field.type));
  if (field.atomic) item.Slot(kMapType) = "atomic";
  if (dialect_ == Dialect::kV2) return;
  for (const auto& [key, value] : field.key_defaults.members())
    item.Slot("properties").Slot(key).Slot("default") = value;
}

void Definitions::AddObjectMembers(Json& schema) {
  // To a reader of v2, naming any member forbids all the others.
  if (dialect_ == Dialect::kV2 && schema[kPreservesUnknown].boolean()) return;
  AddTypeMeta(schema);
  schema.Slot("properties").Slot("metadata") = Add(TypeOf<metav1::ObjectMeta>());
}

void Definitions::Adapt(Json& custom_schema) {
  if (!custom_schema.is_object()) return;
  if (dialect_ == Dialect::kV2) ReduceToV2(custom_schema);
  if (Json* properties = custom_schema.Find("properties")) {
    Json::Members members = properties->TakeMembers();
    for (Json::Member& member : members) Adapt(member.value);
    *properties = Json::Object(std::move(members));
  }
  for (const char* key : {"items", "additionalProperties"}) {
    if (Json* inner = custom_schema.Find(key)) Adapt(*inner);
  }
  if (custom_schema["x-kubernetes-embedded-resource"].boolean() &&
      !custom_schema["type"].is_null()) {
    AddObjectMembers(custom_schema);
  }
}

}  // namespace muster::openapi
