// Checkpoints, which list the revisions that are live at their own. For a Lease that is its last
// change other than a renewal, so all that they list lasts.
#pragma once

#include <span>
#include <vector>

#include "store/log/database.h"

namespace muster {

absl::Status PutCheckpoint(Database& database, Revision revision,
                           std::span<const ObjectPtr> objects);

// Returns what `checkpoint` lists of the wanted kinds, in no order. For 0, that is nothing.
absl::StatusOr<std::vector<Revision>> ReadCheckpoint(const Database& database, Revision checkpoint,
                                                     KindFilter wanted);

}  // namespace muster
