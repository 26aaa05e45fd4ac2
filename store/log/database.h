// The log's RocksDB: its column families, keys and options. Only store/log includes this.
#pragma once

#include <endian.h>
#include <rocksdb/compaction_filter.h>
#include <rocksdb/db.h>

#include <atomic>
#include <filesystem>
#include <memory>
#include <mutex>
#include <vector>

#include "store/log/log.h"

namespace muster {

// Big-endian, so that keys sort as revisions do.
class RevisionKey {
 public:
  explicit RevisionKey(Revision revision) : bits_(htobe64(revision)) {}

  std::string_view view() const { return {reinterpret_cast<const char*>(&bits_), sizeof(bits_)}; }

  // The revision with which the key ends.
  static Revision In(std::string_view key) {
    uint64_t bits = 0;
    key.copy(reinterpret_cast<char*>(&bits), sizeof(bits),
             key.size() - std::min(key.size(), sizeof(bits)));
    return static_cast<Revision>(be64toh(bits));
  }

  // Past the end this is later than any revision.
  static Revision At(const rocksdb::Iterator& position) {
    return position.Valid() ? In(position.key().ToStringView()) : kNewestRevision;
  }

 private:
  uint64_t bits_;
};

absl::Status FromRocks(const rocksdb::Status& status);

// How far the log's upkeep has come.
struct Marks {
  Revision floor = 0;
  WallTime floor_time;
  // By when something was last dropped. A restart must not go back before it, or the watch window
  // would cover what is gone.
  Uptime uptime{};
  // Whether files may still hold what is below the floor, or Secret values that were deleted.
  bool has_dropped_history = false;
  bool has_dropped_values = false;
};

// Thread-safe.
class Database {
 public:
  enum Family : uint8_t { kEvents, kCheckpoints, kSecretValues, kRenewals, kDeletions, kBase };

  // kInspect changes no file.
  enum class Mode : uint8_t { kWrite, kInspect };

  // A long read would only push out of the cache what watches are about to read.
  enum class Caching : uint8_t { kOn, kOff };

  using Iterator = std::unique_ptr<rocksdb::Iterator>;

  // Returns false to stop. The record lasts only for the call.
  using RecordVisitor = absl::FunctionRef<absl::StatusOr<bool>(Revision, std::string_view record)>;

  static absl::StatusOr<std::unique_ptr<Database>> Open(const std::filesystem::path& folder,
                                                        rocksdb::Env* env, Mode mode);

  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  rocksdb::DB& rocks() const { return *rocks_; }
  rocksdb::ColumnFamilyHandle* handle(Family family) const { return families_[family]; }

  Iterator Iterate(Family family, Caching caching = Caching::kOn) const;
  absl::StatusOr<std::optional<std::string>> Get(Family family, Revision revision) const;

  // The last revision up to `last` that the family has, or 0.
  absl::StatusOr<Revision> LastUpTo(Family family, Revision last) const;
  absl::StatusOr<Revision> Newest() const;

  // Returns the record of that revision, wherever it is kept.
  absl::StatusOr<std::optional<std::string>> FindRecord(Revision revision) const;

  // Visits one family's records after `after` up to `last`, in order and without caching them.
  absl::Status ScanFamily(Family family, Revision after, Revision last, RecordVisitor visit) const;

  // Visits the events and renewals after `after` up to `last`, in order. Fails with OutOfRange if
  // `after` is below the floor.
  absl::Status ScanRecords(Revision after, Revision last, Caching caching,
                           RecordVisitor visit) const;

  // Returns a Secret with its values, if they are still kept, and any other object as it is.
  absl::StatusOr<ObjectPtr> WithValues(ObjectPtr object) const;

  // Compactions drop what is below it, so a read holds only if it has not passed that afterwards.
  Revision floor() const { return floor_; }
  absl::Status CheckKept(Revision revision) const;

  Marks marks() const;
  // Writes `marks` with `batch`, and syncs. One thread at a time may.
  absl::Status Mark(const Marks& marks, rocksdb::WriteBatch batch = rocksdb::WriteBatch());

  absl::Status WriteSynced(rocksdb::WriteBatch& batch);

  // Empties all memtables, after which the write-ahead files that they came from are deleted.
  absl::Status Flush();
  // Rewrites the family's files up to the key `last`, without what is deleted or below the floor.
  absl::Status Compact(Family family, const rocksdb::Slice* last = nullptr);

  uint64_t SizeBytes() const;

 private:
  Database() = default;

  absl::Status ReadMarks();

  std::filesystem::path folder_;
  bool is_writable_ = false;
  std::atomic<Revision> floor_ = 0;
  mutable std::mutex marks_mutex_;
  Marks marks_;
  std::unique_ptr<rocksdb::CompactionFilter> up_to_floor_;
  std::unique_ptr<rocksdb::CompactionFilter> below_floor_;
  std::unique_ptr<rocksdb::DB> rocks_;
  std::vector<rocksdb::ColumnFamilyHandle*> families_;
};

}  // namespace muster
