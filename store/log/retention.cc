#include "store/log/retention.h"

#include <absl/container/flat_hash_set.h>
#include <rocksdb/convenience.h>

#include "store/log/checkpoint.h"
#include "store/log/database.h"
#include "store/log/fold.h"
#include "store/log/record.h"
#include "store/schema/proto/internal.pb.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

// Returns the last revision from `low` to `high` for which `holds`, taking it to hold for `low`.
absl::StatusOr<Revision> LastThat(Revision low, Revision high,
                                  absl::FunctionRef<absl::StatusOr<bool>(Revision)> holds) {
  while (low < high) {
    const Revision middle = high - (high - low) / 2;
    ASSIGN_OR_RETURN(const bool does, holds(middle));
    does ? low = middle : high = middle - 1;
  }
  return low;
}

absl::StatusOr<Revision> LastBefore(const Log& log, Uptime time, Revision newest) {
  return LastThat(log.floor(), newest, [&](Revision revision) -> absl::StatusOr<bool> {
    ASSIGN_OR_RETURN(const std::optional<Event> event, log.Next(revision - 1));
    return event && event->time.uptime < time;
  });
}

enum class Counting : uint8_t { kFiles, kMemtablesToo };

absl::StatusOr<int64_t> BytesAfter(const Database& database, Database::Family family,
                                   Revision revision, Counting counting) {
  const RevisionKey first(revision + 1);
  const rocksdb::Range range(first.view(), "\xFF");
  const rocksdb::SizeApproximationOptions options{
      .include_memtables = counting == Counting::kMemtablesToo, .include_files = true};
  uint64_t bytes = 0;
  RETURN_IF_ERROR(FromRocks(
      database.rocks().GetApproximateSizes(options, database.handle(family), &range, 1, &bytes)));
  return static_cast<int64_t>(bytes);
}

// The base, live Secrets and live Leases are the state, and do not count.
absl::StatusOr<int64_t> HistoryBytes(const Database& database, Counting counting) {
  int64_t total = 0;
  for (const auto family : {Database::kEvents, Database::kCheckpoints, Database::kDeletions}) {
    ASSIGN_OR_RETURN(const int64_t bytes, BytesAfter(database, family, database.floor(), counting));
    total += bytes;
  }
  return total;
}

absl::StatusOr<Revision> FloorForSize(Database& database, int64_t limit, Revision highest) {
  const Revision floor = database.floor();
  ASSIGN_OR_RETURN(int64_t total, HistoryBytes(database, Counting::kMemtablesToo));
  if (total <= limit) return floor;
  RETURN_IF_ERROR(database.Flush());  // Until it is compressed, it seems several times its size.
  ASSIGN_OR_RETURN(total, HistoryBytes(database, Counting::kFiles));
  if (total <= limit) return floor;
  constexpr double kFilledShare = 0.9;  // So that the next drop is not due at once.
  ASSIGN_OR_RETURN(const int64_t events,
                   BytesAfter(database, Database::kEvents, floor, Counting::kFiles));
  const double allowed = kFilledShare * static_cast<double>(limit) * static_cast<double>(events) /
                         static_cast<double>(total);
  return LastThat(floor, highest, [&](Revision revision) -> absl::StatusOr<bool> {
    ASSIGN_OR_RETURN(const int64_t kept,
                     BytesAfter(database, Database::kEvents, revision - 1, Counting::kFiles));
    return static_cast<double>(kept) > allowed;
  });
}

// It is never a renewal, and is above the floor.
absl::StatusOr<std::optional<Event>> LastEndOfTransaction(const Database& database, Revision last) {
  const Database::Iterator position = database.Iterate(Database::kEvents);
  for (position->SeekForPrev(RevisionKey(last).view());
       position->Valid() && RevisionKey::At(*position) > database.floor(); position->Prev()) {
    ASSIGN_OR_RETURN(Event event,
                     DecodeRecord(RevisionKey::At(*position), position->value().ToStringView()));
    if (!event.continues) return event;
  }
  RETURN_IF_ERROR(FromRocks(position->status()));
  return std::nullopt;
}

absl::Status CopyToBase(Database& database, std::vector<ObjectPtr> objects) {
  constexpr size_t kBatchBytes = size_t{256} << 10;  // Appends wait behind each.
  std::ranges::sort(objects, {}, &Object::revision);
  rocksdb::WriteBatch batch;
  for (const ObjectPtr& object : objects) {
    if (object->revision <= database.floor()) continue;
    ASSIGN_OR_RETURN(const std::optional<std::string> record,
                     database.Get(Database::kEvents, object->revision));
    if (!record) return MissingRevision(object->revision);
    RETURN_IF_ERROR(FromRocks(batch.Put(database.handle(Database::kBase),
                                        RevisionKey(object->revision).view(), *record)));
    if (batch.GetDataSize() < kBatchBytes) continue;
    RETURN_IF_ERROR(FromRocks(database.rocks().Write({}, &batch)));
    batch.Clear();
  }
  return FromRocks(database.rocks().Write({}, &batch));
}

absl::Status PruneBase(Database& database) {
  ASSIGN_OR_RETURN(const std::vector<Revision> listed,
                   ReadCheckpoint(database, database.floor(), AnyKind));
  const absl::flat_hash_set<Revision> live(listed.begin(), listed.end());
  rocksdb::WriteBatch batch;
  const Database::Iterator position = database.Iterate(Database::kBase, Database::Caching::kOff);
  for (position->Seek(RevisionKey(1).view()); position->Valid(); position->Next()) {
    if (!live.contains(RevisionKey::At(*position)))
      RETURN_IF_ERROR(FromRocks(batch.Delete(database.handle(Database::kBase), position->key())));
  }
  RETURN_IF_ERROR(FromRocks(position->status()));
  return FromRocks(database.rocks().Write({}, &batch));
}

}  // namespace

Retention RetentionChoice::SettleIn(internal::Settings& settings) const {
  if (age) settings.set_retention_seconds(std::chrono::ceil<std::chrono::seconds>(*age).count());
  if (bytes) settings.set_retention_bytes(*bytes);
  Retention retention;
  if (settings.retention_seconds() > 0)
    retention.age = std::chrono::seconds(settings.retention_seconds());
  if (settings.retention_bytes() > 0) retention.bytes = settings.retention_bytes();
  return retention;
}

absl::StatusOr<Revision> ChooseFloor(Log& log, const Retention& retention, Revision newest,
                                     Uptime now) {
  const Revision floor = log.floor();
  ASSIGN_OR_RETURN(const Revision highest, LastBefore(log, now - kForgettableAge, newest));
  if (highest == floor) return floor;
  ASSIGN_OR_RETURN(Revision chosen, FloorForSize(log.database(), retention.bytes, highest));
  const Duration slack = std::min<Duration>(retention.age / 8, 1h);
  ASSIGN_OR_RETURN(const std::optional<Event> oldest, log.Next(floor));
  if (oldest && now - oldest->time.uptime - slack > retention.age) {
    ASSIGN_OR_RETURN(const Revision expired, LastBefore(log, now - retention.age, highest));
    chosen = std::max(chosen, expired);
  }
  return chosen;
}

absl::Status RaiseFloor(Log& log, Revision revision, const State& present) {
  Database& database = log.database();
  ASSIGN_OR_RETURN(const std::optional<Event> end, LastEndOfTransaction(database, revision));
  if (!end) return absl::OkStatus();
  ASSIGN_OR_RETURN(std::vector<ObjectPtr> objects,
                   FoldObjects(database, end->revision(), AnyKind, present));
  RETURN_IF_ERROR(PutCheckpoint(database, end->revision(), objects));
  RETURN_IF_ERROR(CopyToBase(database, std::move(objects)));

  // Until this is synced, with all the above, nothing has changed.
  Marks marks = database.marks();
  marks.floor = end->revision();
  marks.floor_time = end->time.wall;
  marks.uptime = std::max(marks.uptime, end->time.uptime);
  marks.has_dropped_history = true;
  RETURN_IF_ERROR(database.Mark(marks));
  return FinishRaisingFloor(log);
}

absl::Status FinishRaisingFloor(Log& log) {
  Database& database = log.database();
  Marks marks = database.marks();
  if (!marks.has_dropped_history) return absl::OkStatus();
  RETURN_IF_ERROR(PruneBase(database));
  RETURN_IF_ERROR(database.Flush());
  const RevisionKey floor(marks.floor);
  const rocksdb::Slice last = floor.view();
  RETURN_IF_ERROR(FromRocks(rocksdb::DeleteFilesInRange(
      &database.rocks(), database.handle(Database::kEvents), nullptr, &last)));
  for (const auto family : {Database::kEvents, Database::kCheckpoints})
    RETURN_IF_ERROR(database.Compact(family, &last));
  for (const auto family : {Database::kDeletions, Database::kBase})
    RETURN_IF_ERROR(database.Compact(family));
  marks.has_dropped_history = false;
  return database.Mark(marks);
}

}  // namespace muster
