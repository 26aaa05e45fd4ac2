#include "store/log/log.h"

#include <absl/container/flat_hash_set.h>
#include <endian.h>
#include <rocksdb/cache.h>
#include <rocksdb/db.h>
#include <rocksdb/table.h>

#include <algorithm>
#include <numeric>

#include "store/log/record.h"
#include "store/schema/proto/log.pb.h"
#include "store/state/index.h"

namespace muster {
namespace {

using Iterator = std::unique_ptr<rocksdb::Iterator>;

constexpr size_t kMiB = size_t{1} << 20;

// Big-endian, so that keys sort as revisions do.
class RevisionKey {
 public:
  explicit RevisionKey(Revision revision) : bits_(htobe64(revision)) {}

  rocksdb::Slice slice() const { return {reinterpret_cast<const char*>(&bits_), sizeof(bits_)}; }

  // Past the end this is later than any revision.
  static Revision At(const rocksdb::Iterator& position) {
    if (!position.Valid()) return kNewestRevision;
    uint64_t bits = 0;
    position.key().ToStringView().copy(reinterpret_cast<char*>(&bits), sizeof(bits));
    return static_cast<Revision>(be64toh(bits));
  }

 private:
  uint64_t bits_;
};

absl::Status Check(const rocksdb::Status& status) {
  if (status.ok()) return absl::OkStatus();
  return status.IsCorruption() ? absl::DataLossError(status.ToString())
                               : absl::InternalError(status.ToString());
}

bool IsRenewal(const Event& event) {
  return event.type == EventType::kModified && event.object->Is(kLeases);
}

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

void AddDifferences(std::vector<Revision>& revisions,
                    google::protobuf::RepeatedField<uint64_t>& out) {
  std::ranges::sort(revisions);
  std::adjacent_difference(revisions.begin(), revisions.end(),
                           google::protobuf::RepeatedFieldBackInserter(&out));
}

// Live revisions are often neighbours, and a step is much cheaper than a seek.
void Advance(rocksdb::Iterator& position, Revision revision) {
  constexpr Revision kNear = 8;
  if (!position.Valid() || revision - RevisionKey::At(position) > kNear)
    position.Seek(RevisionKey(revision).slice());
  while (RevisionKey::At(position) < revision) position.Next();
}

}  // namespace

absl::StatusOr<std::unique_ptr<Log>> Log::Open(const std::filesystem::path& folder,
                                               rocksdb::Env* env) {
  const auto cache = rocksdb::NewLRUCache(8 * kMiB, 2);
  const std::vector<rocksdb::ColumnFamilyDescriptor> families = {
      {rocksdb::kDefaultColumnFamilyName, FamilyOptions(32 * kMiB, cache)},
      {"checkpoints", FamilyOptions(4 * kMiB, cache)},
      {"secret-values", FamilyOptions(4 * kMiB, cache)},
      {"renewals", FamilyOptions(4 * kMiB, cache)},
  };
  std::unique_ptr<Log> log(new Log());
  log->folder_ = folder;
  rocksdb::DB* db = nullptr;
  RETURN_IF_ERROR(
      Check(rocksdb::DB::Open(DatabaseOptions(env), folder, families, &log->families_, &db)));
  log->db_.reset(db);
  return log;
}

Log::~Log() {
  for (auto* family : families_) db_->DestroyColumnFamilyHandle(family).PermitUncheckedError();
}

absl::StatusOr<Log::Recovered> Log::Recover() {
  Recovered recovered;
  RETURN_IF_ERROR(LoadCheckpoint(recovered));
  // The checkpoint's own event is applied again, for its time; that changes nothing else.
  RETURN_IF_ERROR(
      Scan(recovered.checkpoint - 1, kNewestRevision, SecretValues::kShown, [&](Event& event) {
        recovered.state.Apply(event);
        recovered.uptime = event.time.uptime;
        return true;
      }));
  RETURN_IF_ERROR(FindSuperseded(recovered));
  return recovered;
}

absl::Status Log::LoadCheckpoint(Recovered& recovered) const {
  const Iterator newest(db_->NewIterator({}, families_[kCheckpoints]));
  newest->SeekToLast();
  if (!newest->Valid()) return Check(newest->status());
  disk::Checkpoint checkpoint;
  if (!checkpoint.ParseFromString(newest->value().ToString()))
    return absl::DataLossError("a checkpoint is unreadable");

  for (const Family family : {kEvents, kRenewals}) {
    const Iterator position(db_->NewIterator({}, families_[family]));
    Revision revision = 0;
    for (const uint64_t step : family == kEvents ? checkpoint.live() : checkpoint.live_renewals()) {
      revision += static_cast<Revision>(step);
      Advance(*position, revision);
      RETURN_IF_ERROR(Check(position->status()));
      if (RevisionKey::At(*position) == revision) {
        ASSIGN_OR_RETURN(const Event event,
                         Decode(revision, position->value().ToStringView(), SecretValues::kShown));
        recovered.state.Apply(event);
      } else if (family == kEvents) {
        return absl::DataLossError(fmt::format("revision {} is missing", revision));
      }
    }
  }
  recovered.checkpoint = RevisionKey::At(*newest);
  recovered.state.set_revision(recovered.checkpoint);
  return absl::OkStatus();
}

absl::Status Log::FindSuperseded(const Recovered& recovered) {
  for (const auto& [family, resource] :
       {std::pair(kSecretValues, kSecrets), std::pair(kRenewals, kLeases)}) {
    absl::flat_hash_set<Revision> live;
    for (const ObjectPtr& object : recovered.state.List(Concat(resource, "/")))
      live.insert(object->revision);
    const Iterator position(db_->NewIterator({}, families_[family]));
    for (position->SeekToFirst(); position->Valid(); position->Next()) {
      const Revision revision = RevisionKey::At(*position);
      if (!live.contains(revision)) superseded_.push_back({recovered.uptime, revision});
    }
    RETURN_IF_ERROR(Check(position->status()));
  }
  return absl::OkStatus();
}

absl::Status Log::Append(std::span<const Event> events) {
  constexpr size_t kBytesBesideObject = 192;
  size_t bytes = 0;
  for (const Event& event : events) bytes += event.object->bytes.size() + kBytesBesideObject;
  rocksdb::WriteBatch batch(bytes);
  std::string record;
  for (const Event& event : events) {
    const RevisionKey key(event.revision());
    const bool is_secret = event.object->Is(kSecrets);
    EncodeRecord(event, record);
    RETURN_IF_ERROR(
        Check(batch.Put(families_[IsRenewal(event) ? kRenewals : kEvents], key.slice(), record)));
    if (is_secret)
      RETURN_IF_ERROR(Check(batch.Put(families_[kSecretValues], key.slice(), event.object->bytes)));

    if ((is_secret || event.object->Is(kLeases)) && event.type != EventType::kAdded) {
      superseded_.push_back({event.time.uptime, event.previous_revision});
      if (event.type == EventType::kDeleted)
        superseded_.push_back({event.time.uptime, event.revision()});
    }
  }
  rocksdb::WriteOptions synced;
  synced.sync = true;
  return Check(db_->Write(synced, &batch));
}

absl::Status Log::WriteCheckpoint(const State& state) {
  std::vector<Revision> live;
  std::vector<Revision> renewals;
  state.Scan({}, {}, [&](const ObjectPtr& object) {
    rocksdb::PinnableSlice record;
    const bool is_renewal =
        object->Is(kLeases) &&
        db_->Get({}, families_[kEvents], RevisionKey(object->revision).slice(), &record)
            .IsNotFound();
    (is_renewal ? renewals : live).push_back(object->revision);
    return true;
  });
  disk::Checkpoint checkpoint;
  AddDifferences(live, *checkpoint.mutable_live());
  AddDifferences(renewals, *checkpoint.mutable_live_renewals());
  // Not synced: losing it only makes the next start fold more.
  return Check(db_->Put({}, families_[kCheckpoints], RevisionKey(state.revision()).slice(),
                        checkpoint.SerializeAsString()));
}

absl::Status Log::DropSuperseded(Uptime now) {
  constexpr Duration kMargin = std::chrono::seconds(30);  // For a read that began just in time.
  rocksdb::WriteBatch batch;
  for (; !superseded_.empty() && superseded_.front().since + kWatchWindow + kMargin < now;
       superseded_.pop_front()) {
    for (const Family family : {kSecretValues, kRenewals}) {
      RETURN_IF_ERROR(Check(
          batch.Delete(families_[family], RevisionKey(superseded_.front().revision).slice())));
    }
  }
  return batch.Count() == 0 ? absl::OkStatus() : Check(db_->Write({}, &batch));
}

absl::Status Log::Scan(Revision after, Revision last, SecretValues values,
                       absl::FunctionRef<bool(Event&)> visit) const {
  const Iterator events(db_->NewIterator({}, families_[kEvents]));
  const Iterator renewals(db_->NewIterator({}, families_[kRenewals]));
  const RevisionKey first(std::max<Revision>(after, 0) + 1);
  events->Seek(first.slice());
  renewals->Seek(first.slice());
  while (true) {
    for (const Iterator* position : {&events, &renewals}) {
      if (!(*position)->Valid()) RETURN_IF_ERROR(Check((*position)->status()));
    }
    rocksdb::Iterator& next =
        RevisionKey::At(*events) < RevisionKey::At(*renewals) ? *events : *renewals;
    if (!next.Valid() || RevisionKey::At(next) > last) return absl::OkStatus();
    ASSIGN_OR_RETURN(Event event,
                     Decode(RevisionKey::At(next), next.value().ToStringView(), values));
    if (!visit(event)) return absl::OkStatus();
    next.Next();
  }
}

absl::StatusOr<std::optional<Event>> Log::Next(Revision revision, SecretValues values) const {
  std::optional<Event> next;
  RETURN_IF_ERROR(Scan(revision, kNewestRevision, values, [&](Event& event) {
    next = std::move(event);
    return false;
  }));
  return next;
}

absl::StatusOr<Event> Log::Decode(Revision revision, std::string_view record,
                                  SecretValues values) const {
  ASSIGN_OR_RETURN(Event event, DecodeRecord(revision, record));
  if (values == SecretValues::kHidden || !event.object->Is(kSecrets)) return event;
  std::string whole;
  const rocksdb::Status status =
      db_->Get({}, families_[kSecretValues], RevisionKey(revision).slice(), &whole);
  if (status.IsNotFound()) return event;  // Long superseded.
  RETURN_IF_ERROR(Check(status));
  event.object = std::make_shared<Object>(event.object->key, std::move(whole), revision);
  return event;
}

uint64_t Log::SizeBytes() const {
  uint64_t bytes = 0;
  std::error_code error;
  for (const auto& file : std::filesystem::directory_iterator(folder_, error)) {
    const uint64_t size = file.file_size(error);
    if (!error) bytes += size;  // A compaction may just have removed it.
  }
  return bytes;
}

}  // namespace muster
