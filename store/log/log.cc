#include "store/log/log.h"

#include <absl/container/flat_hash_set.h>

#include "store/log/checkpoint.h"
#include "store/log/database.h"
#include "store/log/fold.h"
#include "store/log/head_file.h"
#include "store/log/record.h"
#include "store/log/steady.h"
#include "store/log/wholeness.h"
#include "store/state/index.h"

namespace muster {
namespace {

std::string_view HolderOf(const Object& lease) {
  constexpr uint32_t kSpecField = 2;
  constexpr uint32_t kHolderField = 1;
  return BytesAt(lease.bytes, {kSpecField, kHolderField});
}

// A change of holder is history.
bool IsRenewal(const Event& event) {
  return event.type == EventType::kModified && event.object->Is(kLeases) &&
         (event.before == nullptr || HolderOf(*event.before) == HolderOf(*event.object));
}

// No name holds a slash, so the deletions of one key are neighbours.
std::string DeletionKey(std::string_view key, Revision revision) {
  return Concat(key, "/", RevisionKey(revision).view());
}

absl::StatusOr<Revision> DeletionAt(const rocksdb::Iterator& position, std::string_view key,
                                    Revision floor) {
  RETURN_IF_ERROR(FromRocks(position.status()));
  const Revision revision = RevisionKey::At(position);
  return position.Valid() && revision > floor && position.key() == DeletionKey(key, revision)
             ? revision
             : 0;
}

// Opening it to write would make a new log in place of a lost one, and delete the files that a
// damaged one no longer refers to.
absl::Status Inspect(const std::filesystem::path& folder, rocksdb::Env& env) {
  const Revision head = HeadFile::Read(env, folder);
  std::vector<std::string> files;
  env.GetChildren(folder, &files).PermitUncheckedError();  // A new log has no folder.
  const auto is_table = [](const std::string& name) { return name.ends_with(".sst"); };
  if (head == 0 && std::ranges::none_of(files, is_table)) return absl::OkStatus();
  ASSIGN_OR_RETURN(const auto database, Database::Open(folder, &env, Database::Mode::kInspect));
  return CheckWhole(*database, head);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Log>> Log::Open(const std::filesystem::path& folder,
                                               rocksdb::Env* env) {
  if (env == nullptr) env = rocksdb::Env::Default();
  RETURN_IF_ERROR(Inspect(folder, *env));
  ASSIGN_OR_RETURN(auto database, Database::Open(folder, env, Database::Mode::kWrite));
  ASSIGN_OR_RETURN(auto head, HeadFile::Open(*env, folder));
  return std::unique_ptr<Log>(new Log(std::move(database), std::move(head)));
}

Log::Log(std::unique_ptr<Database> database, std::unique_ptr<HeadFile> head)
    : database_(std::move(database)), head_(std::move(head)) {}

Log::~Log() = default;

absl::StatusOr<Log::Recovered> Log::Recover() {
  Recovered recovered{.uptime = database_->marks().uptime};
  ASSIGN_OR_RETURN(const Revision newest, database_->Newest());
  ASSIGN_OR_RETURN(recovered.checkpoint,
                   database_->LastUpTo(Database::kCheckpoints, kNewestRevision));
  if (recovered.checkpoint > newest) return MissingRevision(recovered.checkpoint);
  ASSIGN_OR_RETURN(lasting_, database_->LastUpTo(Database::kEvents, newest));
  lasting_ = std::max(lasting_, floor());
  ASSIGN_OR_RETURN(std::vector<ObjectPtr> objects,
                   FoldObjects(*database_, newest, AnyKind, State()));
  for (ObjectPtr& object : objects) {
    if (object->Is(kLeases)) lasting_by_lease_[object->key] = object->revision;
    if (!object->Is(kSecrets)) continue;
    ASSIGN_OR_RETURN(ObjectPtr whole, database_->WithValues(object));
    if (whole == object)
      return absl::DataLossError(Concat("the values of ", object->key, " are missing"));
    object = std::move(whole);
  }
  RETURN_IF_ERROR(ApplyRenewals(*database_, newest, objects));
  recovered.state = State::Of(std::move(objects), newest);
  ASSIGN_OR_RETURN(const std::optional<Event> last, Read(newest));
  if (last) recovered.uptime = std::max(recovered.uptime, last->time.uptime);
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
      if (!live.contains(revision))
        superseded_.push_back({recovered.uptime, revision, resource == kSecrets});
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
    const bool is_renewal = IsRenewal(event);
    EncodeRecord(event, {event.revision() - lasting_ - 1, LinkLease(event)}, record);
    if (!is_renewal) lasting_ = event.revision();
    RETURN_IF_ERROR(
        FromRocks(batch.Put(database_->handle(is_renewal ? Database::kRenewals : Database::kEvents),
                            key.view(), record)));
    if (is_secret)
      RETURN_IF_ERROR(FromRocks(
          batch.Put(database_->handle(Database::kSecretValues), key.view(), event.object->bytes)));
    if (event.type == EventType::kDeleted) {
      RETURN_IF_ERROR(FromRocks(batch.Put(database_->handle(Database::kDeletions),
                                          DeletionKey(event.object->key, event.revision()), "")));
    }
  }
  RETURN_IF_ERROR(database_->WriteSynced(batch));
  if (!events.empty()) head_->Advance(events.back().revision());
  NoteSuperseded(events);
  return absl::OkStatus();
}

// Returns the record's `lasting_revision`, and notes that of the next.
Revision Log::LinkLease(const Event& event) {
  if (!event.object->Is(kLeases)) return 0;
  Revision& lasting = lasting_by_lease_[event.object->key];
  const Revision before = lasting;
  if (!IsRenewal(event)) lasting = event.revision();
  if (event.type == EventType::kDeleted) lasting_by_lease_.erase(event.object->key);
  return before;
}

void Log::NoteSuperseded(std::span<const Event> events) {
  const std::scoped_lock lock(superseded_mutex_);
  for (const Event& event : events) {
    const bool is_secret = event.object->Is(kSecrets);
    if (event.type == EventType::kAdded || !(is_secret || event.object->Is(kLeases))) continue;
    superseded_.push_back({event.time.uptime, event.previous_revision, is_secret});
    if (is_secret && event.type == EventType::kDeleted)
      superseded_.push_back({event.time.uptime, event.revision(), is_secret});
  }
}

absl::Status Log::WriteCheckpoint(const State& state) {
  std::vector<ObjectPtr> objects = state.List("");
  const auto is_leases = [](std::string_view resource) { return resource == kLeases; };
  if (std::erase_if(objects, [](const ObjectPtr& object) { return object->Is(kLeases); }) > 0) {
    ASSIGN_OR_RETURN(const std::vector<ObjectPtr> leases,
                     FoldObjects(*database_, state.revision(), is_leases, State()));
    objects.insert(objects.end(), leases.begin(), leases.end());
  }
  return PutCheckpoint(*database_, state.revision(), objects);
}

absl::Status Log::DropSuperseded(Uptime now) {
  Marks marks = database_->marks();
  rocksdb::WriteBatch batch;
  std::unique_lock lock(superseded_mutex_);
  for (; !superseded_.empty() && superseded_.front().since + kForgettableAge < now;
       superseded_.pop_front()) {
    const Superseded& oldest = superseded_.front();
    marks.has_dropped_values |= oldest.is_secret;
    RETURN_IF_ERROR(FromRocks(batch.Delete(
        database_->handle(oldest.is_secret ? Database::kSecretValues : Database::kRenewals),
        RevisionKey(oldest.revision).view())));
  }
  lock.unlock();
  marks.uptime = now;
  return batch.Count() == 0 ? absl::OkStatus() : database_->Mark(marks, std::move(batch));
}

absl::StatusOr<bool> Log::EraseDroppedValues() {
  Marks marks = database_->marks();
  if (!std::exchange(marks.has_dropped_values, false)) return false;
  RETURN_IF_ERROR(database_->Flush());
  RETURN_IF_ERROR(database_->Compact(Database::kSecretValues));
  RETURN_IF_ERROR(database_->Mark(marks));
  return true;
}

Revision Log::floor() const { return database_->floor(); }

absl::StatusOr<WallTime> Log::OldestTime() const {
  const absl::StatusOr<std::optional<Event>> first = floor() == 0 ? Next(0) : std::nullopt;
  if (floor() > 0) return database_->marks().floor_time;
  RETURN_IF_ERROR(first.status());
  return first->value_or(Event()).time.wall;
}

absl::Status Log::CheckKept(Revision revision) const { return database_->CheckKept(revision); }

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
  ASSIGN_OR_RETURN(const std::optional<std::string> record, database_->FindRecord(revision));
  if (!record) return std::nullopt;
  return Decode(revision, *record, values);
}

absl::StatusOr<std::optional<Log::Change>> Log::ReadChange(Revision revision) const {
  ASSIGN_OR_RETURN(const std::optional<std::string> record, database_->FindRecord(revision));
  if (!record) return std::nullopt;
  ASSIGN_OR_RETURN(const RecordView view, ViewRecord(revision, *record));
  ASSIGN_OR_RETURN(Event event, DecodeRecord(revision, *record));
  return Change{std::move(event), view.links.lasting_revision};
}

absl::StatusOr<std::vector<ObjectPtr>> Log::ObjectsAt(Revision revision, KindFilter wanted,
                                                      const State& present) const {
  if (revision < 0 || revision > present.revision()) {
    return absl::OutOfRangeError(fmt::format("there is no revision {}; the log has {} to {}",
                                             revision, floor(), present.revision()));
  }
  ASSIGN_OR_RETURN(std::vector<ObjectPtr> objects,
                   ReadSteadily(*this, [&]() -> absl::StatusOr<std::vector<ObjectPtr>> {
                     RETURN_IF_ERROR(CheckKept(revision));
                     return FoldObjects(*database_, revision, wanted, present);
                   }));
  RETURN_IF_ERROR(ApplyRenewals(*database_, revision, objects));
  return objects;
}

absl::StatusOr<Revision> Log::DeletionUpTo(std::string_view key, Revision last) const {
  const Database::Iterator position = database_->Iterate(Database::kDeletions);
  position->SeekForPrev(DeletionKey(key, last));
  return DeletionAt(*position, key, floor());
}

absl::StatusOr<Revision> Log::DeletionFrom(std::string_view key, Revision first) const {
  const Database::Iterator position = database_->Iterate(Database::kDeletions);
  const Revision lowest = floor();
  position->Seek(DeletionKey(key, std::max(first, lowest + 1)));
  return DeletionAt(*position, key, lowest);
}

absl::StatusOr<std::vector<Revision>> Log::DeletionsUnder(std::string_view prefix) const {
  std::vector<Revision> revisions;
  const Database::Iterator position = database_->Iterate(Database::kDeletions);
  for (position->Seek(prefix); position->Valid() && position->key().starts_with(prefix);
       position->Next())
    if (RevisionKey::At(*position) > floor()) revisions.push_back(RevisionKey::At(*position));
  RETURN_IF_ERROR(FromRocks(position->status()));
  return revisions;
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
