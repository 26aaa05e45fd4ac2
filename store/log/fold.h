#pragma once

#include <vector>

#include "store/log/database.h"

namespace muster {

// Does the work of Log::ObjectsAt. If `present` is older than `revision`, as an empty State is,
// everything is read from the log.
absl::StatusOr<std::vector<ObjectPtr>> FoldObjects(const Database& database, Revision revision,
                                                   KindFilter wanted, const State& present);

}  // namespace muster
