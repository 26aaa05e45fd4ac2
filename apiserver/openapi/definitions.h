// The named schemas of an OpenAPI document.
#pragma once

#include <string>
#include <string_view>

#include "store/rules/catalog.h"

namespace muster::openapi {

enum class Dialect : uint8_t { kV2, kV3 };

inline constexpr char kKindExtension[] = "x-kubernetes-group-version-kind";

Json GroupVersionKind(TypeMeta meta);
Json OfType(std::string_view type);

// Each `Add` defines a schema and all that it refers to, and returns a reference to it.
class Definitions {
 public:
  explicit Definitions(Dialect dialect) : dialect_(dialect) {}

  Json Add(const Type& type);
  Json AddKind(const Type& type, TypeMeta meta);
  Json AddObject(const Resource& resource);
  Json AddList(const Resource& resource);

  Json Take() && { return std::move(by_name_); }

 private:
  Json Reference(std::string_view name) const;
  Json Define(std::string_view name, Json schema, TypeMeta meta);
  Json SchemaOf(const Type& type);
  Json StructSchema(const Type& type);
  Json FieldSchema(const Field& field);
  void AddListHints(const Field& field, Json& schema);
  void AddObjectMembers(Json& schema);
  void Adapt(Json& custom_schema);

  Dialect dialect_;
  Json by_name_ = Json::Object();
};

}  // namespace muster::openapi
