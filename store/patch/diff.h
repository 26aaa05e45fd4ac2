// What changed between two versions of an object, field by field, for people.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/schema/schema.h"

namespace muster {

struct FieldDiff {
  bool operator==(const FieldDiff&) const = default;

  // As in `spec.containers[name=web].args[2]` or `metadata.labels["app.kubernetes.io/name"]`.
  // One that ends in `[*]` has the keys of a list's items, whose order changed.
  std::string path;
  std::optional<Json> before;  // None if the field was added.
  std::optional<Json> after;   // None if it was removed.
};

// Removes what changes without meaning anything: versions, field owners and heartbeats.
void RemoveNoise(Json& object);

// Items of a list are matched by their keys, if the type or the items themselves suggest any.
std::vector<FieldDiff> DiffFields(const Type& type, const Json& before, const Json& after);

}  // namespace muster
