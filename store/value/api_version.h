// The parts of "apps/v1", or of "v1", whose group is empty.
#pragma once

#include <string>
#include <string_view>

#include "store/base/text.h"

namespace muster {

inline std::string_view GroupOf(std::string_view api_version) {
  return Has(api_version, "/") ? Cut(api_version, '/').first : "";
}

inline std::string_view VersionOf(std::string_view api_version) {
  return Has(api_version, "/") ? Cut(api_version, '/').second : api_version;
}

// "deployments.apps", or "pods": the first part of a Key.
inline std::string StorageName(std::string_view api_version, std::string_view plural) {
  return Concat(plural, GroupOf(api_version).empty() ? "" : ".", GroupOf(api_version));
}

}  // namespace muster
