#pragma once

#include <string_view>

#include "store/engine/store.h"

namespace muster {

// A moment at which the log can show the state.
struct PastMoment {
  Revision revision = 0;
  WallTime time;
};

// Reads a WHEN. One that is before the oldest kept or after `present` is an error that gives the
// range. This reads the disk.
absl::StatusOr<PastMoment> FindMoment(const Store& store, const State& present,
                                      std::string_view when);

// Reads a WHEN as RevisionAt does, so one outside that range is left for the caller to judge.
absl::StatusOr<Revision> FindRevision(const Store& store, const State& present,
                                      std::string_view when);

}  // namespace muster
