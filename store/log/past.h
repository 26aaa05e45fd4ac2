// Questions about earlier revisions. All of them read the disk, and are thread-safe.
#pragma once

#include "store/log/log.h"

namespace muster {

// Fails with the API's 410 unless `revision` was current within the watch window.
// `newest` is the last durable revision.
absl::Status CheckRecent(const Log& log, Revision revision, Revision newest, Uptime now);

// Returns the object that `event` replaced, or nullptr. The event must be recent.
absl::StatusOr<ObjectPtr> ObjectBefore(const Log& log, const Event& event);

// Returns `state` with the objects under `prefix` as they were at the recent `revision`.
absl::StatusOr<State> Rewind(const Log& log, State state, std::string_view prefix,
                             Revision revision);

// Returns the last revision up to `newest` that was made no later than `time`, or 0.
absl::StatusOr<Revision> RevisionAt(const Log& log, WallTime time, Revision newest);

}  // namespace muster
