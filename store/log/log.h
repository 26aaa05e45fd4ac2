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
class Env;
}  // namespace rocksdb

namespace muster {

class Database;

inline constexpr Revision kNewestRevision = std::numeric_limits<Revision>::max();

// Whether a read of the log returns a Secret's values, which it keeps only for a while.
enum class SecretValues : uint8_t { kHidden, kShown };

// Chooses kinds by their `Key::resource`. It may be called from several threads at once.
using KindFilter = absl::FunctionRef<bool(std::string_view resource)>;
inline bool AnyKind(std::string_view /*resource*/) { return true; }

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

  // Returns the event of that revision, if the log has it.
  absl::StatusOr<std::optional<Event>> Read(Revision revision,
                                            SecretValues values = SecretValues::kHidden) const;

  // Returns the objects of the wanted kinds just after `revision`, in no order, at a cost that
  // follows the size of the state. Those that are the same in `present`, a durable state, are
  // shared with it. Secrets lack their values. Beyond the watch window a Lease that was renewed may
  // be older, or missing. Fails with OutOfRange if `revision` is later than `present`.
  absl::StatusOr<std::vector<ObjectPtr>> ObjectsAt(Revision revision, KindFilter wanted,
                                                   const State& present) const;

  // The revision of the key's last deletion up to `last`, or its first from `first` on; else 0.
  absl::StatusOr<Revision> DeletionUpTo(std::string_view key, Revision last) const;
  absl::StatusOr<Revision> DeletionFrom(std::string_view key, Revision first) const;

  uint64_t SizeBytes() const;

 private:
  struct Superseded {
    Uptime since;
    Revision revision;
  };

  explicit Log(std::unique_ptr<Database> database);

  absl::Status FindSuperseded(const Recovered& recovered);
  absl::StatusOr<Event> Decode(Revision revision, std::string_view record,
                               SecretValues values) const;

  std::unique_ptr<Database> database_;
  std::deque<Superseded> superseded_;
};

}  // namespace muster
