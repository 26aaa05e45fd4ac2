#pragma once

#include "store/log/log.h"

namespace muster {

// Visits what the scheduler reads of a part of the log: first the objects that there were at
// `after`, as if added at the time of the next event, and then the events up to `last`. `present`
// is a durable state, no older than that. Returns how many events of any kind the part has.
absl::StatusOr<int64_t> ScanStretch(const Log& log, const State& present, Revision after,
                                    Revision last, absl::FunctionRef<void(const Event&)> visit);

}  // namespace muster
