#include "store/log/record.h"

#include "store/log/redaction.h"
#include "store/schema/proto/log.pb.h"
#include "store/state/index.h"

namespace muster {
namespace {

static_assert(static_cast<int>(EventType::kAdded) == disk::Record::ADDED &&
              static_cast<int>(EventType::kDeleted) == disk::Record::DELETED);

absl::Status Unreadable(Revision revision) {
  return absl::DataLossError(fmt::format("the record of revision {} is unreadable", revision));
}

}  // namespace

void EncodeRecord(const Event& event, RecordLinks links, std::string& out) {
  thread_local disk::Record record;  // Reused, so that its strings keep their memory.
  const bool is_secret = event.object->Is(kSecrets);
  record.set_type(static_cast<disk::Record::Type>(event.type));
  record.set_key(event.object->key);
  record.set_previous_revision(event.previous_revision);
  record.set_unix_micros(event.time.wall.time_since_epoch().count());
  record.set_uptime_micros(event.time.uptime.count());
  record.set_actor(event.actor.name);
  record.set_by_controller(event.actor.is_controller);
  record.set_actor_is_inferred(event.actor.is_inferred);
  record.set_cause_revision(event.cause);
  record.set_continues(event.continues);
  record.set_skipped(links.skipped);
  record.set_lasting_revision(links.lasting_revision);
  record.set_redacted(is_secret);
  is_secret ? record.set_object(RedactSecret(event.object->bytes))
            : record.set_object(event.object->bytes);
  record.SerializeToString(&out);
}

absl::StatusOr<Event> DecodeRecord(Revision revision, std::string_view record) {
  thread_local disk::Record parsed;
  if (!parsed.ParseFromArray(record.data(), static_cast<int>(record.size())) ||
      parsed.type() < disk::Record::ADDED || parsed.type() > disk::Record::DELETED) {
    return Unreadable(revision);
  }
  return Event{
      .type = static_cast<EventType>(parsed.type()),
      .object = std::make_shared<Object>(parsed.key(), parsed.object(), revision),
      .previous_revision = parsed.previous_revision(),
      .time = {WallTime(Duration(parsed.unix_micros())), Uptime(parsed.uptime_micros())},
      .actor = {parsed.actor(), parsed.by_controller(), parsed.actor_is_inferred()},
      .cause = parsed.cause_revision(),
      .continues = parsed.continues(),
  };
}

// RocksDB's checksums vouch that these are the bytes that EncodeRecord wrote.
absl::StatusOr<RecordView> ViewRecord(Revision revision, std::string_view record) {
  RecordView view;
  for (const WireField& field : WireFields(record)) {
    if (field.whole.end() > record.end()) return Unreadable(revision);
    switch (field.number) {
      case disk::Record::kTypeFieldNumber:
        view.type = static_cast<EventType>(field.integer);
        break;
      case disk::Record::kKeyFieldNumber:
        view.key = field.bytes;
        break;
      case disk::Record::kPreviousRevisionFieldNumber:
        view.previous_revision = static_cast<Revision>(field.integer);
        break;
      case disk::Record::kSkippedFieldNumber:
        view.links.skipped = static_cast<Revision>(field.integer);
        break;
      case disk::Record::kLastingRevisionFieldNumber:
        view.links.lasting_revision = static_cast<Revision>(field.integer);
        break;
      case disk::Record::kObjectFieldNumber:
        view.object = field.bytes;
        break;
      default:
        break;
    }
  }
  if (view.type < EventType::kAdded || view.type > EventType::kDeleted) return Unreadable(revision);
  return view;
}

absl::Status MissingRevision(Revision revision) {
  return absl::DataLossError(fmt::format("revision {} is missing", revision));
}

}  // namespace muster
