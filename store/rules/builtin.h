#pragma once

#include <string_view>
#include <vector>

#include "store/rules/rules.h"

namespace muster {

inline constexpr std::string_view kInternalVersion = "muster/v1";

// One version of one built-in resource. Lists are separated by commas.
struct BuiltinRow {
  enum Scope : uint8_t { kCluster, kNamespaced };

  std::string_view api_version;
  std::string_view plural;
  const Rules& rules;
  Scope scope = kCluster;
  std::string_view short_names;
  std::string_view categories;
  // Beside the name and namespace. `alias=path` selects by a stored field under another name.
  std::string_view selectable;
  // The storage name, if the objects are those of a resource in another group.
  std::string_view stored_as;
};

// Of the versions that share their objects, the one that is stored comes first.
std::vector<BuiltinRow> BuiltinRows();

}  // namespace muster
