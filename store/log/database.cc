#include "store/log/database.h"

#include <rocksdb/cache.h>
#include <rocksdb/table.h>

#include "store/state/index.h"

namespace muster {
namespace {

constexpr size_t kMiB = size_t{1} << 20;

rocksdb::ColumnFamilyOptions FamilyOptions(size_t memtable_bytes,
                                           const std::shared_ptr<rocksdb::Cache>& cache) {
  rocksdb::BlockBasedTableOptions table;
  table.block_size = 64 << 10;  // Neighbouring events are alike, so large blocks compress well.
  table.block_cache = cache;
  rocksdb::ColumnFamilyOptions options;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  options.compression = rocksdb::kLZ4Compression;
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
                                                         rocksdb::Env* env) {
  const auto cache = rocksdb::NewLRUCache(8 * kMiB, 2);
  const std::vector<rocksdb::ColumnFamilyDescriptor> families = {
      {rocksdb::kDefaultColumnFamilyName, FamilyOptions(32 * kMiB, cache)},
      {"checkpoints", FamilyOptions(4 * kMiB, cache)},
      {"secret-values", FamilyOptions(4 * kMiB, cache)},
      {"renewals", FamilyOptions(4 * kMiB, cache)},
      {"deletions", FamilyOptions(4 * kMiB, cache)},
  };
  std::unique_ptr<Database> database(new Database());
  database->folder_ = folder;
  rocksdb::DB* rocks = nullptr;
  RETURN_IF_ERROR(FromRocks(
      rocksdb::DB::Open(DatabaseOptions(env), folder, families, &database->families_, &rocks)));
  database->rocks_.reset(rocks);
  return database;
}

Database::~Database() {
  // Spares the next start a long write-ahead file. If it fails, that file still has everything.
  if (uint64_t bytes = 0;
      rocks_ != nullptr &&
      rocks_->GetAggregatedIntProperty(rocksdb::DB::Properties::kCurSizeAllMemTables, &bytes) &&
      bytes > 4 * kMiB) {
    rocks_->Flush({}, families_).PermitUncheckedError();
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
  while (true) {
    Cursor& next = events.revision < renewals.revision ? events : renewals;
    if (next.revision == kNewestRevision || next.revision > last) return absl::OkStatus();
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
