#pragma once

#include "store/log/log.h"

namespace muster {

// For a log that was put back from a backup, whose clients have seen revisions that it lacks.
// Appends an event that changes nothing, and advances `recovered` past it. Its revision is `now` in
// microseconds, which is above any that an earlier run reached, since none makes a million a second
// for long. Its uptime leaves every older revision outside the watch window.
absl::Status JumpRevisions(Log& log, Log::Recovered& recovered, WallTime now);

}  // namespace muster
