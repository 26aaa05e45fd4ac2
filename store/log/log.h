#pragma once

#include <absl/functional/function_ref.h>

#include <deque>
#include <filesystem>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "store/base/status.h"
#include "store/state/state.h"

namespace rocksdb {
class ColumnFamilyHandle;
class DB;
class Env;
}  // namespace rocksdb

namespace muster {

inline constexpr Revision kNewestRevision = std::numeric_limits<Revision>::max();

// Whether a read of the log returns a Secret's values, which it keeps only for a while.
enum class SecretValues : uint8_t { kHidden, kShown };

// Every event, in RocksDB; docs/storage.md has the layout. Reads are thread-safe. Append and
// DropSuperseded must come from one thread at a time. Damage is reported as DataLoss.
class Log {
 public:
  struct Recovered {
    State state;
    Uptime uptime{};          // Of the last event.
    Revision checkpoint = 0;  // From which the state was folded.
  };

  // Makes the log if there is none. `env`, if given, must outlive it.
  static absl::StatusOr<std::unique_ptr<Log>> Open(const std::filesystem::path& folder,
                                                   rocksdb::Env* env = nullptr);

  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;
  ~Log();

  // Folds the newest checkpoint and the events after it. Call it once, before any Append.
  absl::StatusOr<Recovered> Recover();

  // Writes all of `events` or none, and returns once they are on disk.
  absl::Status Append(std::span<const Event> events);

  // Notes which revisions are live in `state`, whose events must be on disk. Thread-safe.
  absl::Status WriteCheckpoint(const State& state);

  // Forgets the Secret values and Lease renewals that were superseded before the watch window.
  absl::Status DropSuperseded(Uptime now);

  // Visits the events after `after` up to `last`, in order, until `visit` returns false.
  // The revisions of dropped renewals are missing.
  absl::Status Scan(Revision after, Revision last, SecretValues values,
                    absl::FunctionRef<bool(Event&)> visit) const;

  // Returns the first event that the log has after `revision`, if any.
  absl::StatusOr<std::optional<Event>> Next(Revision revision,
                                            SecretValues values = SecretValues::kHidden) const;

  uint64_t SizeBytes() const;

 private:
  struct Superseded {
    Uptime since;
    Revision revision;
  };

  Log() = default;

  absl::Status LoadCheckpoint(Recovered& recovered) const;
  absl::Status FindSuperseded(const Recovered& recovered);
  absl::StatusOr<Event> Decode(Revision revision, std::string_view record,
                               SecretValues values) const;

  enum Family : uint8_t { kEvents, kCheckpoints, kSecretValues, kRenewals };

  std::filesystem::path folder_;
  std::unique_ptr<rocksdb::DB> db_;
  std::vector<rocksdb::ColumnFamilyHandle*> families_;
  std::deque<Superseded> superseded_;
};

}  // namespace muster
