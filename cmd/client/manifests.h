#pragma once

#include <string>
#include <vector>

#include "store/base/status.h"
#include "store/value/json.h"

namespace muster {

struct Manifest {
  std::string file;
  Json object;
};

// Reads files, folders of them, or `-` for standard input. A list gives its items.
absl::StatusOr<std::vector<Manifest>> ReadManifests(const std::vector<std::string>& paths);

}  // namespace muster
