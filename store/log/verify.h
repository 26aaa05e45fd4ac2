#pragma once

#include <cstdint>

#include "store/log/log.h"

namespace muster {

struct Verified {
  Revision floor = 0;
  int64_t events = 0;
  int64_t checkpoints = 0;
};

// Fails with DataLoss if any block of the log's table files lacks its checksum.
absl::Status VerifyChecksums(const Log& log);

// Checks those, and every record up to the durable state `present`: that none is missing, that each
// continues its key's chain and holds an object that parses, and that the checkpoints and `present`
// are what the records fold to. Fails with DataLoss at the first fault. Thread-safe.
absl::StatusOr<Verified> Verify(const Log& log, const State& present);

}  // namespace muster
