#include "store/log/database.h"

#include <rocksdb/cache.h>
#include <rocksdb/listener.h>
#include <rocksdb/table.h>

#include <thread>

#include "store/base/idle.h"
#include "store/schema/proto/log.pb.h"
#include "store/state/index.h"

namespace muster {
namespace {

constexpr size_t kMiB = size_t{1} << 20;

constexpr Revision kMarksKey = 0;  // In the base.

// For each record of a scan. One that runs when idle is an analysis, and gives way to writes.
void GiveWay(const rocksdb::DB& rocks) {
  constexpr uint64_t kRecordsPerLook = 128;
  thread_local uint64_t records = 0;
  thread_local Pacer pacer(std::chrono::milliseconds(20));
  if (++records % kRecordsPerLook == 0 && RunsWhenIdle())
    std::this_thread::sleep_for(
        pacer.PauseAt(static_cast<int64_t>(rocks.GetLatestSequenceNumber())));
}

// A range deletion would do, but it makes its file span the log, and so has all of it rewritten.
class FloorFilter final : public rocksdb::CompactionFilter {
 public:
  FloorFilter(const std::atomic<Revision>& floor, bool keeps_floor)
      : floor_(floor), keeps_floor_(keeps_floor) {}

  const char* Name() const override { return "FloorFilter"; }
  bool Filter(int /*level*/, const rocksdb::Slice& key, const rocksdb::Slice& /*value*/,
              std::string* /*new_value*/, bool* /*is_changed*/) const override {
    const Revision revision = RevisionKey::In(key.ToStringView());
    return keeps_floor_ ? revision < floor_ : revision <= floor_;
  }

 private:
  const std::atomic<Revision>& floor_;
  const bool keeps_floor_;
};

// After a failed write the process stops. RocksDB would meanwhile try to carry on, on a thread of
// its own, and may abort if the disk is still full.
class NoRecovery final : public rocksdb::EventListener {
 public:
  void OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason /*reason*/, rocksdb::Status /*error*/,
                            bool* recovers) override {
    *recovers = false;
  }
};

rocksdb::ColumnFamilyOptions FamilyOptions(size_t memtable_bytes,
                                           const std::shared_ptr<rocksdb::Cache>& cache,
                                           const rocksdb::CompactionFilter* filter = nullptr) {
  rocksdb::BlockBasedTableOptions table;
  table.block_size = 64 << 10;  // Neighbouring events are alike, so large blocks compress well.
  table.block_cache = cache;
  rocksdb::ColumnFamilyOptions options;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  options.compression = rocksdb::kLZ4Compression;
  options.compaction_filter = filter;
  options.write_buffer_size = memtable_bytes;
  options.max_write_buffer_number = 4;
  options.arena_block_size = 256 << 10;
  return options;
}

rocksdb::DBOptions DatabaseOptions(rocksdb::Env* env) {
  rocksdb::DBOptions options;
  if (env != nullptr) options.env = env;
  options.create_if_missing = true;
  options.create_missing_column_families = true;
  // The default would pass over damage in the middle, and so shorten history in silence.
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
  options.listeners.push_back(std::make_shared<NoRecovery>());
  options.max_bgerror_resume_count = 0;
  options.allow_concurrent_memtable_write = false;
  // Otherwise a family that is rarely written would keep every write-ahead file alive.
  options.max_total_wal_size = 128 * kMiB;
  options.max_open_files = 512;
  options.max_file_opening_threads = 1;
  options.info_log_level = rocksdb::WARN_LEVEL;
  options.keep_log_file_num = 2;
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  return options;
}

}  // namespace

absl::Status FromRocks(const rocksdb::Status& status) {
  if (status.ok()) return absl::OkStatus();
  return status.IsCorruption() ? absl::DataLossError(status.ToString())
                               : absl::InternalError(status.ToString());
}

absl::StatusOr<std::unique_ptr<Database>> Database::Open(const std::filesystem::path& folder,
                                                         rocksdb::Env* env, Mode mode) {
  std::unique_ptr<Database> database(new Database());
  database->folder_ = folder;
  database->up_to_floor_ = std::make_unique<FloorFilter>(database->floor_, false);
  database->below_floor_ = std::make_unique<FloorFilter>(database->floor_, true);
  const auto cache = rocksdb::NewLRUCache(8 * kMiB, 2);
  std::vector<rocksdb::ColumnFamilyDescriptor> families = {
      {rocksdb::kDefaultColumnFamilyName,
       FamilyOptions(16 * kMiB, cache, database->up_to_floor_.get())},
      {"checkpoints", FamilyOptions(4 * kMiB, cache, database->below_floor_.get())},
      {"secret-values", FamilyOptions(4 * kMiB, cache)},
      {"renewals", FamilyOptions(4 * kMiB, cache)},
      {"deletions", FamilyOptions(4 * kMiB, cache, database->up_to_floor_.get())},
      {"base", FamilyOptions(8 * kMiB, cache)},
  };
  // So that a search of the folder's bytes shows whether a value has left it.
  families[kSecretValues].options.compression = rocksdb::kNoCompression;
  rocksdb::DB* rocks = nullptr;
  const rocksdb::DBOptions options = DatabaseOptions(env);
  const rocksdb::Status status =
      mode == Mode::kWrite
          ? rocksdb::DB::Open(options, folder, families, &database->families_, &rocks)
          : rocksdb::DB::OpenForReadOnly(options, folder, families, &database->families_, &rocks);
  // A file or a family is missing.
  if (status.IsPathNotFound() || status.IsNotFound() || status.IsInvalidArgument())
    return absl::DataLossError(status.ToString());
  RETURN_IF_ERROR(FromRocks(status));
  database->rocks_.reset(rocks);
  database->is_writable_ = mode == Mode::kWrite;
  RETURN_IF_ERROR(database->ReadMarks());
  return database;
}

Database::~Database() {
  // Spares the next start a long write-ahead file. If it fails, that file still has everything.
  if (uint64_t bytes = 0;
      is_writable_ &&
      rocks_->GetAggregatedIntProperty(rocksdb::DB::Properties::kCurSizeAllMemTables, &bytes) &&
      bytes > 4 * kMiB) {
    Flush().IgnoreError();
  }
  for (auto* family : families_) rocks_->DestroyColumnFamilyHandle(family).PermitUncheckedError();
}

Database::Iterator Database::Iterate(Family family, Caching caching) const {
  rocksdb::ReadOptions options;
  options.fill_cache = caching == Caching::kOn;
  return Iterator(rocks_->NewIterator(options, families_[family]));
}

absl::StatusOr<std::optional<std::string>> Database::Get(Family family, Revision revision) const {
  std::string value;
  const rocksdb::Status status =
      rocks_->Get({}, families_[family], RevisionKey(revision).view(), &value);
  if (status.IsNotFound()) return std::nullopt;
  RETURN_IF_ERROR(FromRocks(status));
  return value;
}

absl::StatusOr<Revision> Database::LastUpTo(Family family, Revision last) const {
  const Iterator position = Iterate(family);
  position->SeekForPrev(RevisionKey(last).view());
  RETURN_IF_ERROR(FromRocks(position->status()));
  return position->Valid() ? RevisionKey::At(*position) : 0;
}

absl::StatusOr<Revision> Database::Newest() const {
  ASSIGN_OR_RETURN(const Revision event, LastUpTo(kEvents, kNewestRevision));
  ASSIGN_OR_RETURN(const Revision renewal, LastUpTo(kRenewals, kNewestRevision));
  return std::max({event, renewal, floor()});
}

absl::StatusOr<std::optional<std::string>> Database::FindRecord(Revision revision) const {
  if (revision <= 0) return std::nullopt;
  // The base comes last, since the floor may pass the revision meanwhile.
  for (const Family family : {kEvents, kRenewals, kBase}) {
    if (family == (revision <= floor() ? kEvents : kBase)) continue;
    ASSIGN_OR_RETURN(std::optional<std::string> record, Get(family, revision));
    if (record) return record;
  }
  return std::nullopt;
}

absl::Status Database::ScanFamily(Family family, Revision after, Revision last,
                                  RecordVisitor visit) const {
  const Iterator position = Iterate(family, Caching::kOff);
  for (position->Seek(RevisionKey(after + 1).view()); position->Valid(); position->Next()) {
    const Revision revision = RevisionKey::At(*position);
    if (revision > last) break;
    GiveWay(*rocks_);
    ASSIGN_OR_RETURN(const bool goes_on, visit(revision, position->value().ToStringView()));
    if (!goes_on) break;
  }
  return FromRocks(position->status());
}

absl::Status Database::ScanRecords(Revision after, Revision last, Caching caching,
                                   RecordVisitor visit) const {
  struct Cursor {
    Iterator position;
    Revision revision = 0;
  };
  Cursor events{Iterate(kEvents, caching)};
  Cursor renewals{Iterate(kRenewals, caching)};
  for (Cursor* cursor : {&events, &renewals}) {
    cursor->position->Seek(RevisionKey(std::max<Revision>(after, 0) + 1).view());
    RETURN_IF_ERROR(FromRocks(cursor->position->status()));
    cursor->revision = RevisionKey::At(*cursor->position);
  }
  RETURN_IF_ERROR(CheckKept(std::max<Revision>(after, 0)));  // From here on, files are pinned.
  while (true) {
    Cursor& next = events.revision < renewals.revision ? events : renewals;
    if (next.revision == kNewestRevision || next.revision > last) return absl::OkStatus();
    GiveWay(*rocks_);
    ASSIGN_OR_RETURN(const bool goes_on,
                     visit(next.revision, next.position->value().ToStringView()));
    if (!goes_on) return absl::OkStatus();
    next.position->Next();
    next.revision = RevisionKey::At(*next.position);
    if (next.revision == kNewestRevision) RETURN_IF_ERROR(FromRocks(next.position->status()));
  }
}

absl::StatusOr<ObjectPtr> Database::WithValues(ObjectPtr object) const {
  if (!object->Is(kSecrets)) return object;
  ASSIGN_OR_RETURN(std::optional<std::string> whole, Get(kSecretValues, object->revision));
  if (!whole) return object;  // Long superseded.
  return std::make_shared<const Object>(object->key, *std::move(whole), object->revision);
}

absl::Status Database::CheckKept(Revision revision) const {
  if (revision >= floor()) return absl::OkStatus();
  const Marks now = marks();
  ASSIGN_OR_RETURN(const Revision newest, Newest());
  return absl::OutOfRangeError(
      fmt::format("that is older than the history that is kept: revisions {} ({}) to {}", now.floor,
                  FormatSeconds(now.floor_time), newest));
}

Marks Database::marks() const {
  const std::scoped_lock lock(marks_mutex_);
  return marks_;
}

absl::Status Database::ReadMarks() {
  ASSIGN_OR_RETURN(const std::optional<std::string> bytes, Get(kBase, kMarksKey));
  disk::Marks stored;
  if (!stored.ParseFromString(bytes.value_or("")))
    return absl::DataLossError("the record of its floor is unreadable");
  marks_ = {stored.floor(), WallTime(Duration(stored.floor_unix_micros())),
            Uptime(stored.uptime_micros()), stored.has_dropped_history(),
            stored.has_dropped_values()};
  floor_ = marks_.floor;
  return absl::OkStatus();
}

absl::Status Database::Mark(const Marks& marks, rocksdb::WriteBatch batch) {
  disk::Marks stored;
  stored.set_floor(marks.floor);
  stored.set_floor_unix_micros(marks.floor_time.time_since_epoch().count());
  stored.set_uptime_micros(marks.uptime.count());
  stored.set_has_dropped_history(marks.has_dropped_history);
  stored.set_has_dropped_values(marks.has_dropped_values);
  RETURN_IF_ERROR(FromRocks(
      batch.Put(handle(kBase), RevisionKey(kMarksKey).view(), stored.SerializeAsString())));
  RETURN_IF_ERROR(WriteSynced(batch));
  const std::scoped_lock lock(marks_mutex_);
  marks_ = marks;
  floor_ = marks.floor;
  return absl::OkStatus();
}

absl::Status Database::WriteSynced(rocksdb::WriteBatch& batch) {
  rocksdb::WriteOptions synced;
  synced.sync = true;
  return FromRocks(rocks_->Write(synced, &batch));
}

absl::Status Database::Flush() { return FromRocks(rocks_->Flush({}, families_)); }

absl::Status Database::Compact(Family family, const rocksdb::Slice* last) {
  rocksdb::CompactRangeOptions options;
  options.exclusive_manual_compaction = false;
  options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
  return FromRocks(rocks_->CompactRange(options, handle(family), nullptr, last));
}

uint64_t Database::SizeBytes() const {
  uint64_t bytes = 0;
  std::error_code error;
  for (const auto& file : std::filesystem::directory_iterator(folder_, error)) {
    const uint64_t size = file.file_size(error);
    if (!error) bytes += size;  // A compaction may just have removed it.
  }
  return bytes;
}

}  // namespace muster
