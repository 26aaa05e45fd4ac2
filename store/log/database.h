// The log's RocksDB: its column families, keys and options. Only store/log includes this.
#pragma once

#include <endian.h>
#include <rocksdb/db.h>

#include <filesystem>
#include <memory>
#include <vector>

#include "store/log/log.h"

namespace muster {

// Big-endian, so that keys sort as revisions do.
class RevisionKey {
 public:
  explicit RevisionKey(Revision revision) : bits_(htobe64(revision)) {}

  std::string_view view() const { return {reinterpret_cast<const char*>(&bits_), sizeof(bits_)}; }

  // The revision with which the key ends. Past the end this is later than any revision.
  static Revision At(const rocksdb::Iterator& position) {
    if (!position.Valid()) return kNewestRevision;
    const std::string_view key = position.key().ToStringView();
    uint64_t bits = 0;
    key.copy(reinterpret_cast<char*>(&bits), sizeof(bits),
             key.size() - std::min(key.size(), sizeof(bits)));
    return static_cast<Revision>(be64toh(bits));
  }

 private:
  uint64_t bits_;
};

absl::Status FromRocks(const rocksdb::Status& status);

// Thread-safe.
class Database {
 public:
  enum Family : uint8_t { kEvents, kCheckpoints, kSecretValues, kRenewals, kDeletions };

  // A long read would only push out of the cache what watches are about to read.
  enum class Caching : uint8_t { kOn, kOff };

  using Iterator = std::unique_ptr<rocksdb::Iterator>;

  // Returns false to stop. The record lasts only for the call.
  using RecordVisitor = absl::FunctionRef<absl::StatusOr<bool>(Revision, std::string_view record)>;

  static absl::StatusOr<std::unique_ptr<Database>> Open(const std::filesystem::path& folder,
                                                        rocksdb::Env* env);

  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  rocksdb::DB& rocks() const { return *rocks_; }
  rocksdb::ColumnFamilyHandle* handle(Family family) const { return families_[family]; }

  Iterator Iterate(Family family, Caching caching = Caching::kOn) const;
  absl::StatusOr<std::optional<std::string>> Get(Family family, Revision revision) const;

  // Visits the events and renewals after `after` up to `last`, in order.
  absl::Status ScanRecords(Revision after, Revision last, Caching caching,
                           RecordVisitor visit) const;

  // Returns a Secret with its values, if they are still kept, and any other object as it is.
  absl::StatusOr<ObjectPtr> WithValues(ObjectPtr object) const;

  uint64_t SizeBytes() const;

 private:
  Database() = default;

  std::filesystem::path folder_;
  std::unique_ptr<rocksdb::DB> rocks_;
  std::vector<rocksdb::ColumnFamilyHandle*> families_;
};

}  // namespace muster
