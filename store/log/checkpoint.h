// Checkpoints, which list the revisions that are live at their own.
#pragma once

#include <vector>

#include "store/log/database.h"

namespace muster {

absl::Status PutCheckpoint(Database& database, const State& state);

// Returns the revision of the newest checkpoint up to `last`, or 0.
absl::StatusOr<Revision> CheckpointUpTo(const Database& database, Revision last);

struct LiveRevision {
  Revision revision = 0;
  bool may_be_dropped = false;  // As a Lease's renewal is. Any other that is missing is damage.
};

// Returns what `checkpoint` lists of the wanted kinds, in no order. For 0, that is nothing.
absl::StatusOr<std::vector<LiveRevision>> ReadCheckpoint(const Database& database,
                                                         Revision checkpoint, KindFilter wanted);

}  // namespace muster
