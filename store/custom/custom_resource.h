// The resources that CustomResourceDefinitions add. All of this is thread-safe.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "store/rules/catalog.h"
#include "store/value/json_path.h"

namespace muster {

namespace apiextensionsv1 {
class WebhookConversion;
}
namespace internal {
class ForeignKind;
}

inline constexpr std::string_view kDefinitions = "customresourcedefinitions.apiextensions.k8s.io";
inline constexpr std::string_view kForeignKinds = "foreignkinds.muster";
inline constexpr std::string_view kCleanupFinalizer = "customresourcecleanup.apiextensions.k8s.io";

// What a definition says of one version, beyond what every Resource has.
struct CustomFacts {
  struct Column {
    std::string name;
    std::string type;
    std::string format;
    std::string description;
    int32_t priority = 0;
    std::optional<JsonPath> path;  // None if it has syntax that Muster does not read.
  };

  std::string singular;
  std::string list_kind;
  std::vector<Column> columns;
  std::function<Json()> schema;                                    // As OpenAPI v3.
  const apiextensionsv1::WebhookConversion* conversion = nullptr;  // If a webhook converts it.
  std::string storage_version;  // These have the group before them.
  std::vector<std::string> served_versions;
};

// The served versions of a definition or a ForeignKind; none until a definition is established.
// They are compiled once.
std::vector<ResourcePtr> ResourcesDefinedBy(const ObjectPtr& definition);

// A resource made from a stored custom object alone, with no schema. It serves to show the object
// when its definition may be gone, and to edit its metadata.
ResourcePtr SchemalessResourceOf(const Object& object);

// What a stored custom object says of its kind.
internal::ForeignKind KindOf(const Object& object);

}  // namespace muster
