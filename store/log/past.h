// Questions about earlier revisions. All of them read the disk, and are thread-safe.
#pragma once

#include "store/log/log.h"
#include "store/log/when.h"

namespace muster {

// Fails with the API's 410 unless `revision` was current within the watch window.
// `newest` is the last durable revision.
absl::Status CheckRecent(const Log& log, Revision revision, Revision newest, Uptime now);

// The same for a view of the past, which any revision that is kept will do for.
absl::Status CheckUnexpired(const Log& log, Revision revision);

// As Log::Scan, but fails with that 410 if any of the events is no longer kept.
absl::Status ScanRecent(const Log& log, Revision after, Revision last, SecretValues values,
                        absl::FunctionRef<bool(Event&)> visit);

// Returns the object that `event` replaced, or nullptr. The event must be recent.
absl::StatusOr<ObjectPtr> ObjectBefore(const Log& log, const Event& event,
                                       SecretValues values = SecretValues::kShown);

// Returns `state` with the objects under `prefix` as they were at the recent `revision`.
absl::StatusOr<State> Rewind(const Log& log, State state, std::string_view prefix,
                             Revision revision);

// Returns the last revision up to `newest` that was made no later than `when`, or 0 if that is
// before all that is kept. If `when` is a revision, it is returned as it is.
absl::StatusOr<Revision> RevisionAt(const Log& log, const When& when, WallTime now,
                                    Revision newest);

// Visits the changes of `key` up to `last`, newest first and through all its lives, until `visit`
// returns false. `present` is a durable state, no older than `last`. Secrets lack their values, and
// a Lease its dropped renewals. A life that began by the floor starts with its version at the
// floor. Fails with OutOfRange if `last` is below the floor, or if the floor rises meanwhile.
absl::Status ScanChanges(const Log& log, const State& present, std::string_view key, Revision last,
                         absl::FunctionRef<bool(Event&)> visit);

// Visits the events of the transaction that holds `revision`, in order.
absl::Status ScanTransaction(const Log& log, Revision revision,
                             absl::FunctionRef<void(const Event&)> visit);

}  // namespace muster
