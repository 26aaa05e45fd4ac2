#pragma once

#include <absl/functional/function_ref.h>

#include <deque>
#include <filesystem>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "store/base/status.h"
#include "store/base/string_map.h"
#include "store/state/state.h"

namespace rocksdb {
class Env;
}  // namespace rocksdb

namespace muster {

class Database;
class HeadFile;

inline constexpr Revision kNewestRevision = std::numeric_limits<Revision>::max();

// Nothing younger is dropped. The margin is for a read that began just within the window.
inline constexpr Duration kForgettableAge = kWatchWindow + std::chrono::seconds(30);

// Whether a read of the log returns a Secret's values, which it keeps only for a while.
enum class SecretValues : uint8_t { kHidden, kShown };

// Chooses kinds by their `Key::resource`. It may be called from several threads at once.
using KindFilter = absl::FunctionRef<bool(std::string_view resource)>;
inline bool AnyKind(std::string_view /*resource*/) { return true; }

// Every event, in RocksDB; docs/storage.md has the layout. Reads are thread-safe. Appends must
// come from one thread at a time, and so must upkeep: WriteCheckpoint, DropSuperseded,
// EraseDroppedValues and retention. Damage is reported as DataLoss.
class Log {
 public:
  struct Recovered {
    State state;
    Uptime uptime{};          // Of the last event, or of the last drop.
    Revision checkpoint = 0;  // From which the state was folded.
  };

  struct Change {
    Event event;
    // Of a Lease: the change to go on from if `previous_revision` is a dropped renewal.
    Revision lasting_revision = 0;
  };

  // Makes the log if there is none, and leaves a damaged one as it is. `env`, if given, must
  // outlive it.
  static absl::StatusOr<std::unique_ptr<Log>> Open(const std::filesystem::path& folder,
                                                   rocksdb::Env* env = nullptr);

  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;
  ~Log();

  // Folds the newest checkpoint and the events after it. Call it once, before any Append.
  absl::StatusOr<Recovered> Recover();

  // Writes all of `events` or none, and returns once they are on disk.
  absl::Status Append(std::span<const Event> events);

  // Notes which revisions are live in `state`, whose events must be on disk.
  absl::Status WriteCheckpoint(const State& state);

  // Forgets the Secret values and Lease renewals that were superseded before the watch window.
  absl::Status DropSuperseded(Uptime now);

  // Rewrites the files that may still hold those values. Returns whether there were any.
  absl::StatusOr<bool> EraseDroppedValues();

  // The oldest revision at which the state can be read; every event after it is kept. It is 0 while
  // nothing has been dropped, and may rise at any moment.
  Revision floor() const;

  // The time of the floor's event, or of the first event while the floor is 0.
  absl::StatusOr<WallTime> OldestTime() const;

  // Fails with an OutOfRange that gives the range if `revision` is below the floor, as Scan, Next
  // and ObjectsAt do.
  absl::Status CheckKept(Revision revision) const;

  // Visits the events after `after` up to `last`, in order, until `visit` returns false.
  // The revisions of dropped renewals are missing, as are those that a restore jumped over.
  absl::Status Scan(Revision after, Revision last, SecretValues values,
                    absl::FunctionRef<bool(Event&)> visit) const;

  // Returns the first event that the log has after `revision`, if any.
  absl::StatusOr<std::optional<Event>> Next(Revision revision,
                                            SecretValues values = SecretValues::kHidden) const;

  // Returns the event of that revision, if the log has it. Up to the floor it has only those whose
  // objects were live at the floor.
  absl::StatusOr<std::optional<Event>> Read(Revision revision,
                                            SecretValues values = SecretValues::kHidden) const;

  absl::StatusOr<std::optional<Change>> ReadChange(Revision revision) const;

  // Returns the objects of the wanted kinds just after `revision`, in no order, at a cost that
  // follows the size of the state. Those that are the same in `present`, a durable state, are
  // shared with it. Secrets lack their values. Beyond the watch window a Lease may lack its
  // renewals. Fails with OutOfRange if `revision` is later than `present`.
  absl::StatusOr<std::vector<ObjectPtr>> ObjectsAt(Revision revision, KindFilter wanted,
                                                   const State& present) const;

  // The revision of the key's last deletion up to `last`, or its first from `first` on; else 0.
  // Only those above the floor count.
  absl::StatusOr<Revision> DeletionUpTo(std::string_view key, Revision last) const;
  absl::StatusOr<Revision> DeletionFrom(std::string_view key, Revision first) const;

  // The revisions of the deletions of all keys that start with `prefix`, by key.
  absl::StatusOr<std::vector<Revision>> DeletionsUnder(std::string_view prefix) const;

  uint64_t SizeBytes() const;

  // For the rest of store/log.
  Database& database() const { return *database_; }

 private:
  struct Superseded {
    Uptime since;
    Revision revision;
    bool is_secret;
  };

  Log(std::unique_ptr<Database> database, std::unique_ptr<HeadFile> head);

  absl::Status FindSuperseded(const Recovered& recovered);
  Revision LinkLease(const Event& event);
  void NoteSuperseded(std::span<const Event> events);
  absl::StatusOr<Event> Decode(Revision revision, std::string_view record,
                               SecretValues values) const;

  std::unique_ptr<Database> database_;
  std::unique_ptr<HeadFile> head_;

  // The last revision that is not a renewal: of all, and of each live Lease. Append's.
  Revision lasting_ = 0;
  StringMap<Revision> lasting_by_lease_;

  std::mutex superseded_mutex_;
  std::deque<Superseded> superseded_;
};

}  // namespace muster
