// YAML as kubectl understands it: version 1.1, in which `0644` is octal and `yes` is true.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "store/base/status.h"
#include "store/value/json.h"

namespace muster {

struct Documents {
  std::vector<Json> documents;          // Without the empty ones.
  std::vector<std::string> complaints;  // One for each repeated key, of which the last counts.
};

// Reads a stream of YAML or JSON documents. An error names the line.
absl::StatusOr<Documents> ParseDocuments(std::string_view text);

// Reads text that must hold one document. Complaints are added to `complaints` if it is given.
absl::StatusOr<Json> ParseDocument(std::string_view text,
                                   std::vector<std::string>* complaints = nullptr);

std::string ToYaml(const Json& json);

}  // namespace muster
