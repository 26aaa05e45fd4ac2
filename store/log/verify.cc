#include "store/log/verify.h"

#include <google/protobuf/message.h>

#include "store/log/checkpoint.h"
#include "store/log/record.h"
#include "store/log/wholeness.h"
#include "store/rules/catalog.h"
#include "store/state/index.h"

namespace muster {
namespace {

absl::Status Fault(Revision revision, std::string_view what) {
  return absl::DataLossError(fmt::format("revision {} {}", revision, what));
}

// A plain fold that shares no code with the one that it checks.
class Verifier {
 public:
  Verifier(const Log& log, const State& present)
      : log_(log), database_(log.database()), present_(present) {}

  absl::StatusOr<Verified> Run(Revision floor) && {
    verified_.floor = lasting_ = floor;
    RETURN_IF_ERROR(ReadBase(floor));
    checkpoints_->Seek(RevisionKey(floor + 1).view());
    const auto visit = [&](Revision revision, std::string_view record) -> absl::StatusOr<bool> {
      RETURN_IF_ERROR(CompareCheckpointsUpTo(revision - 1));
      RETURN_IF_ERROR(Apply(revision, record));
      return true;
    };
    RETURN_IF_ERROR(
        database_.ScanRecords(floor, present_.revision(), Database::Caching::kOff, visit));
    RETURN_IF_ERROR(CompareCheckpointsUpTo(present_.revision()));
    if (floor <= present_.revision()) RETURN_IF_ERROR(ComparePresent());
    return verified_;
  }

 private:
  absl::StatusOr<Event> Decode(Revision revision, std::string_view record) {
    ASSIGN_OR_RETURN(Event event, DecodeRecord(revision, record));
    const Object& object = *event.object;
    std::unique_ptr<google::protobuf::Message>& message =
        messages_[Key::Parse(object.key).resource];
    if (message == nullptr) {
      message.reset(google::protobuf::MessageFactory::generated_factory()
                        ->GetPrototype(ResourceOf(object)->type->descriptor)
                        ->New());
    }
    if (!message->ParseFromString(object.bytes) || object.metadata().name() != object.name())
      return Fault(revision, Concat("does not hold the object ", object.key));
    return event;
  }

  absl::Status ReadBase(Revision floor) {
    ASSIGN_OR_RETURN(const std::vector<Revision> base, ReadCheckpoint(database_, floor, AnyKind));
    for (const Revision revision : base) {
      ASSIGN_OR_RETURN(const std::optional<std::string> record, database_.FindRecord(revision));
      if (!record) return MissingRevision(revision);
      ASSIGN_OR_RETURN(const Event event, Decode(revision, *record));
      if (event.after() == nullptr || !live_.emplace(event.object->key, revision).second)
        return Fault(revision, "does not belong in the base");
    }
    return absl::OkStatus();
  }

  absl::Status Apply(Revision revision, std::string_view record) {
    ++verified_.events;
    RETURN_IF_ERROR(CheckFollows(lasting_, revision, record));
    ASSIGN_OR_RETURN(const RecordView view, ViewRecord(revision, record));
    ASSIGN_OR_RETURN(const Event event, Decode(revision, record));
    const std::string& key = event.object->key;
    const bool is_lease = event.object->Is(kLeases);
    const auto found = live_.find(key);
    const Revision previous = found != live_.end() ? found->second : 0;
    if ((previous == 0) != (event.type == EventType::kAdded) ||
        previous != (is_lease ? view.links.lasting_revision : event.previous_revision))
      return Fault(revision, Concat("does not continue the changes of ", key));
    if (is_lease) {
      ASSIGN_OR_RETURN(const auto lasting, database_.Get(Database::kEvents, revision));
      if (!lasting) return absl::OkStatus();
    }
    lasting_ = revision;
    if (event.type != EventType::kDeleted) {
      live_[key] = revision;
      return absl::OkStatus();
    }
    live_.erase(key);
    ASSIGN_OR_RETURN(const Revision indexed, log_.DeletionUpTo(key, revision));
    return indexed == revision ? absl::OkStatus() : Fault(revision, "is not among the deletions");
  }

  absl::Status CompareCheckpointsUpTo(Revision last) {
    for (; RevisionKey::At(*checkpoints_) <= last; checkpoints_->Next()) {
      ++verified_.checkpoints;
      const Revision checkpoint = RevisionKey::At(*checkpoints_);
      ASSIGN_OR_RETURN(std::vector<Revision> listed,
                       ReadCheckpoint(database_, checkpoint, AnyKind));
      std::vector<Revision> folded;
      for (const auto& [key, revision] : live_) folded.push_back(revision);
      std::ranges::sort(listed);
      std::ranges::sort(folded);
      if (listed != folded)
        return Fault(checkpoint, "has a checkpoint that differs from the events");
    }
    return FromRocks(checkpoints_->status());
  }

  absl::Status ComparePresent() const {
    const auto is_in_present = [&](const auto& entry) {
      const ObjectPtr& object = present_.Find(entry.first);
      return object != nullptr && (object->revision == entry.second || object->Is(kLeases));
    };
    return live_.size() == present_.size() && std::ranges::all_of(live_, is_in_present)
               ? absl::OkStatus()
               : Fault(present_.revision(), "has a state that differs from the events");
  }

  const Log& log_;
  const Database& database_;
  const State& present_;
  const Database::Iterator checkpoints_ = database_.Iterate(Database::kCheckpoints);
  StringMap<std::unique_ptr<google::protobuf::Message>> messages_;
  // The last revision that is not a renewal: of all, and of each live key.
  Revision lasting_ = 0;
  StringMap<Revision> live_;
  Verified verified_;
};

}  // namespace

absl::Status VerifyChecksums(const Log& log) {
  return FromRocks(log.database().rocks().VerifyChecksum());
}

absl::StatusOr<Verified> Verify(const Log& log, const State& present) {
  RETURN_IF_ERROR(VerifyChecksums(log));
  while (true) {
    const Revision floor = log.floor();
    absl::StatusOr<Verified> verified = Verifier(log, present).Run(floor);
    // Otherwise retention may have taken what seemed to be missing.
    if (verified.ok() || log.floor() == floor) return verified;
  }
}

}  // namespace muster
