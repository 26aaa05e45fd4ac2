// An event as the log stores it.
#pragma once

#include <string>
#include <string_view>

#include "store/base/status.h"
#include "store/state/event.h"

namespace muster {

// Replaces `out` with a disk::Record. A Secret's values are left out of it.
void EncodeRecord(const Event& event, std::string& out);

absl::StatusOr<Event> DecodeRecord(Revision revision, std::string_view record);

}  // namespace muster
