// Reads JSON into the bytes that Muster stores: protobuf with its fields in order, maps sorted,
// quantities normalised and zero values left out.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "store/base/status.h"
#include "store/schema/schema.h"

namespace muster {

struct Decoded {
  std::string bytes;
  // As the document gave them; perhaps empty.
  std::string api_version;
  std::string kind;
  // One line for each unknown or repeated field, up to a limit. Such a field is passed over.
  std::vector<std::string> complaints;
};

// Fails with a message that names the field if a value is not of its type.
absl::StatusOr<Decoded> FromJson(const Type& type, std::string_view text);
absl::StatusOr<Decoded> FromTree(const Type& type, const Json& tree);

}  // namespace muster
