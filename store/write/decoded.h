// Judges a body or a patched object once it has been decoded.
#pragma once

#include <string>
#include <vector>

#include "store/codec/from_json.h"
#include "store/write/request.h"

namespace muster {

// Removes the fields that a custom resource's schema does not know, and complains of each.
void PruneDecoded(const Request& request, Decoded& decoded);

// Checks that it is of the kind that `request` takes.
absl::Status CheckKind(const Request& request, const Decoded& decoded);

// Treats `complaints` as the request's field validation says: as an error, as more `warnings`, or
// as nothing.
absl::Status HeedComplaints(const Request& request, std::vector<std::string> complaints,
                            std::vector<std::string>& warnings);

}  // namespace muster
