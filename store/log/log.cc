#include "store/log/log.h"

#include <absl/container/flat_hash_set.h>

#include "store/log/checkpoint.h"
#include "store/log/database.h"
#include "store/log/fold.h"
#include "store/log/record.h"
#include "store/state/index.h"

namespace muster {
namespace {

bool IsRenewal(const Event& event) {
  return event.type == EventType::kModified && event.object->Is(kLeases);
}

// No name holds a slash, so the deletions of one key are neighbours.
std::string DeletionKey(std::string_view key, Revision revision) {
  return Concat(key, "/", RevisionKey(revision).view());
}

absl::StatusOr<Revision> DeletionAt(const rocksdb::Iterator& position, std::string_view key) {
  RETURN_IF_ERROR(FromRocks(position.status()));
  const Revision revision = RevisionKey::At(position);
  return position.Valid() && position.key() == DeletionKey(key, revision) ? revision : 0;
}

absl::StatusOr<Revision> NewestRevision(const Database& database) {
  Revision newest = 0;
  for (const auto family : {Database::kEvents, Database::kRenewals}) {
    const Database::Iterator position = database.Iterate(family);
    position->SeekToLast();
    RETURN_IF_ERROR(FromRocks(position->status()));
    if (position->Valid()) newest = std::max(newest, RevisionKey::At(*position));
  }
  return newest;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Log>> Log::Open(const std::filesystem::path& folder,
                                               rocksdb::Env* env) {
  ASSIGN_OR_RETURN(std::unique_ptr<Database> database, Database::Open(folder, env));
  return std::unique_ptr<Log>(new Log(std::move(database)));
}

Log::Log(std::unique_ptr<Database> database) : database_(std::move(database)) {}

Log::~Log() = default;

absl::StatusOr<Log::Recovered> Log::Recover() {
  Recovered recovered;
  ASSIGN_OR_RETURN(const Revision newest, NewestRevision(*database_));
  ASSIGN_OR_RETURN(recovered.checkpoint, CheckpointUpTo(*database_, kNewestRevision));
  if (recovered.checkpoint > newest) return MissingRevision(recovered.checkpoint);
  ASSIGN_OR_RETURN(std::vector<ObjectPtr> objects,
                   FoldObjects(*database_, newest, AnyKind, State()));
  for (ObjectPtr& object : objects) {
    ASSIGN_OR_RETURN(object, database_->WithValues(std::move(object)));
  }
  recovered.state = State::Of(std::move(objects), newest);
  ASSIGN_OR_RETURN(const std::optional<Event> last, Read(newest));
  if (last) recovered.uptime = last->time.uptime;
  RETURN_IF_ERROR(FindSuperseded(recovered));
  return recovered;
}

absl::Status Log::FindSuperseded(const Recovered& recovered) {
  for (const auto& [family, resource] :
       {std::pair(Database::kSecretValues, kSecrets), std::pair(Database::kRenewals, kLeases)}) {
    absl::flat_hash_set<Revision> live;
    for (const ObjectPtr& object : recovered.state.List(Concat(resource, "/")))
      live.insert(object->revision);
    const Database::Iterator position = database_->Iterate(family);
    for (position->SeekToFirst(); position->Valid(); position->Next()) {
      const Revision revision = RevisionKey::At(*position);
      if (!live.contains(revision)) superseded_.push_back({recovered.uptime, revision});
    }
    RETURN_IF_ERROR(FromRocks(position->status()));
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
    RETURN_IF_ERROR(FromRocks(
        batch.Put(database_->handle(IsRenewal(event) ? Database::kRenewals : Database::kEvents),
                  key.view(), record)));
    if (is_secret)
      RETURN_IF_ERROR(FromRocks(
          batch.Put(database_->handle(Database::kSecretValues), key.view(), event.object->bytes)));
    if (event.type == EventType::kDeleted) {
      RETURN_IF_ERROR(FromRocks(batch.Put(database_->handle(Database::kDeletions),
                                          DeletionKey(event.object->key, event.revision()), "")));
    }

    if ((is_secret || event.object->Is(kLeases)) && event.type != EventType::kAdded) {
      superseded_.push_back({event.time.uptime, event.previous_revision});
      if (event.type == EventType::kDeleted)
        superseded_.push_back({event.time.uptime, event.revision()});
    }
  }
  rocksdb::WriteOptions synced;
  synced.sync = true;
  return FromRocks(database_->rocks().Write(synced, &batch));
}

absl::Status Log::WriteCheckpoint(const State& state) { return PutCheckpoint(*database_, state); }

absl::Status Log::DropSuperseded(Uptime now) {
  constexpr Duration kMargin = std::chrono::seconds(30);  // For a read that began just in time.
  rocksdb::WriteBatch batch;
  for (; !superseded_.empty() && superseded_.front().since + kWatchWindow + kMargin < now;
       superseded_.pop_front()) {
    for (const auto family : {Database::kSecretValues, Database::kRenewals}) {
      RETURN_IF_ERROR(FromRocks(batch.Delete(database_->handle(family),
                                             RevisionKey(superseded_.front().revision).view())));
    }
  }
  return batch.Count() == 0 ? absl::OkStatus() : FromRocks(database_->rocks().Write({}, &batch));
}

absl::Status Log::Scan(Revision after, Revision last, SecretValues values,
                       absl::FunctionRef<bool(Event&)> visit) const {
  return database_->ScanRecords(
      after, last, Database::Caching::kOn,
      [&](Revision revision, std::string_view record) -> absl::StatusOr<bool> {
        ASSIGN_OR_RETURN(Event event, Decode(revision, record, values));
        return visit(event);
      });
}

absl::StatusOr<std::optional<Event>> Log::Next(Revision revision, SecretValues values) const {
  std::optional<Event> next;
  RETURN_IF_ERROR(Scan(revision, kNewestRevision, values, [&](Event& event) {
    next = std::move(event);
    return false;
  }));
  return next;
}

absl::StatusOr<std::optional<Event>> Log::Read(Revision revision, SecretValues values) const {
  for (const auto family : {Database::kEvents, Database::kRenewals}) {
    ASSIGN_OR_RETURN(const std::optional<std::string> record, database_->Get(family, revision));
    if (record) return Decode(revision, *record, values);
  }
  return std::nullopt;
}

absl::StatusOr<std::vector<ObjectPtr>> Log::ObjectsAt(Revision revision, KindFilter wanted,
                                                      const State& present) const {
  if (revision < 0 || revision > present.revision()) {
    return absl::OutOfRangeError(
        fmt::format("there is no revision {}; the newest is {}", revision, present.revision()));
  }
  return FoldObjects(*database_, revision, wanted, present);
}

absl::StatusOr<Revision> Log::DeletionUpTo(std::string_view key, Revision last) const {
  const Database::Iterator position = database_->Iterate(Database::kDeletions);
  position->SeekForPrev(DeletionKey(key, last));
  return DeletionAt(*position, key);
}

absl::StatusOr<Revision> Log::DeletionFrom(std::string_view key, Revision first) const {
  const Database::Iterator position = database_->Iterate(Database::kDeletions);
  position->Seek(DeletionKey(key, first));
  return DeletionAt(*position, key);
}

absl::StatusOr<Event> Log::Decode(Revision revision, std::string_view record,
                                  SecretValues values) const {
  ASSIGN_OR_RETURN(Event event, DecodeRecord(revision, record));
  if (values == SecretValues::kShown) {
    ASSIGN_OR_RETURN(event.object, database_->WithValues(std::move(event.object)));
  }
  return event;
}

uint64_t Log::SizeBytes() const { return database_->SizeBytes(); }

}  // namespace muster
