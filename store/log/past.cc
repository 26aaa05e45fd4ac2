#include "store/log/past.h"

#include "store/base/string_map.h"
#include "store/value/api_error.h"

namespace muster {
namespace {

absl::Status TooOld(Revision revision) {
  return ApiError(410, "Expired", fmt::format("too old resource version: {}", revision));
}

}  // namespace

absl::Status CheckRecent(const Log& log, Revision revision, Revision newest, Uptime now) {
  if (revision >= newest) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::optional<Event> next, log.Next(revision));
  const bool is_recent =
      next && next->revision() == revision + 1 && next->time.uptime + kWatchWindow >= now;
  return is_recent ? absl::OkStatus() : TooOld(revision);
}

absl::StatusOr<ObjectPtr> ObjectBefore(const Log& log, const Event& event) {
  if (event.type == EventType::kAdded) return nullptr;
  ASSIGN_OR_RETURN(const std::optional<Event> previous,
                   log.Next(event.previous_revision - 1, SecretValues::kShown));
  if (!previous || previous->revision() != event.previous_revision) return TooOld(event.revision());
  return previous->object;
}

absl::StatusOr<State> Rewind(const Log& log, State state, std::string_view prefix,
                             Revision revision) {
  StringSet rewound;
  absl::StatusOr<ObjectPtr> before = nullptr;
  RETURN_IF_ERROR(
      log.Scan(revision, state.revision(), SecretValues::kHidden, [&](const Event& event) {
        const std::string& key = event.object->key;
        if (!key.starts_with(prefix) || !rewound.insert(key).second) return true;
        before = ObjectBefore(log, event);
        if (before.ok()) state.Set(key, *before);
        return before.ok();
      }));
  RETURN_IF_ERROR(before.status());
  state.set_revision(revision);
  return state;
}

absl::StatusOr<Revision> RevisionAt(const Log& log, WallTime time, Revision newest) {
  Revision low = 0;
  Revision high = newest;
  while (low < high) {
    const Revision middle = low + (high - low) / 2;
    ASSIGN_OR_RETURN(const std::optional<Event> next, log.Next(middle));
    if (next && next->time.wall <= time) {
      low = std::min(next->revision(), high);
    } else {
      high = middle;
    }
  }
  return low;
}

}  // namespace muster
