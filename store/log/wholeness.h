// Finds what is missing from a log, where RocksDB itself would not.
#pragma once

#include "store/log/database.h"

namespace muster {

// Fails with DataLoss unless the log reaches `head` and its files join without a gap. It reads
// only their first records, and those that are in no table file yet.
absl::Status CheckWhole(const Database& database, Revision head);

// Fails with DataLoss unless `before` is the last lasting revision before that of `record`.
absl::Status CheckFollows(Revision before, Revision revision, std::string_view record);

}  // namespace muster
