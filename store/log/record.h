// An event as the log stores it.
#pragma once

#include <string>
#include <string_view>

#include "store/base/status.h"
#include "store/state/event.h"

namespace muster {

// What leads past the renewals, which do not last. log.proto explains the fields.
struct RecordLinks {
  Revision skipped = 0;
  Revision lasting_revision = 0;
};

// Replaces `out` with a disk::Record. A Secret's values are left out of it.
void EncodeRecord(const Event& event, RecordLinks links, std::string& out);

absl::StatusOr<Event> DecodeRecord(Revision revision, std::string_view record);

// What a fold needs of a record, read in place.
struct RecordView {
  EventType type{};
  std::string_view key;
  Revision previous_revision = 0;
  RecordLinks links;
  std::string_view object;
};

absl::StatusOr<RecordView> ViewRecord(Revision revision, std::string_view record);

// The error for a revision that the log should have.
absl::Status MissingRevision(Revision revision);

}  // namespace muster
