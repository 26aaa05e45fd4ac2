#pragma once

#include <vector>

#include "store/log/database.h"

namespace muster {

// Returns the objects at `revision`, with each Lease at its last change other than a renewal. If
// `present` is older than `revision`, as an empty State is, everything is read from the log.
absl::StatusOr<std::vector<ObjectPtr>> FoldObjects(const Database& database, Revision revision,
                                                   KindFilter wanted, const State& present);

// Replaces each Lease among those objects by its last renewal up to `revision` that is still kept.
absl::Status ApplyRenewals(const Database& database, Revision revision,
                           std::vector<ObjectPtr>& objects);

}  // namespace muster
