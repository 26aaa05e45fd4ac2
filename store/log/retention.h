// Dropping the oldest history. Calls for one log must come from one thread at a time, which may run
// beside its appends and reads.
#pragma once

#include <cstdint>
#include <optional>

#include "store/log/log.h"

namespace muster {

namespace internal {
class Settings;
}

// History is dropped past either limit, but never within the watch window.
struct Retention {
  Duration age = std::chrono::days(30);  // In uptime.
  int64_t bytes = int64_t{10} << 30;
};

// What --retention and --retention-size say.
struct RetentionChoice {
  // Puts what is given into `settings`, and returns the limits that then hold.
  Retention SettleIn(internal::Settings& settings) const;

  std::optional<Duration> age;
  std::optional<int64_t> bytes;
};

// Returns the floor that `retention` calls for, up to `newest`. It is the present one until a limit
// is passed by enough to be worth the work.
absl::StatusOr<Revision> ChooseFloor(Log& log, const Retention& retention, Revision newest,
                                     Uptime now);

// Makes the last end of a transaction up to `revision` the log's floor, and frees the disk of what
// came before. `present` is a durable state, no older than that.
absl::Status RaiseFloor(Log& log, Revision revision, const State& present);

// Frees what RaiseFloor would have, if a crash cut that short.
absl::Status FinishRaisingFloor(Log& log);

}  // namespace muster
