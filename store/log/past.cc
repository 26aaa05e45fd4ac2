#include "store/log/past.h"

#include "store/base/string_map.h"
#include "store/log/record.h"
#include "store/state/index.h"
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
                   log.Read(event.previous_revision, SecretValues::kShown));
  if (!previous) return TooOld(event.revision());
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

absl::StatusOr<Revision> RevisionAt(const Log& log, const When& when, WallTime now,
                                    Revision newest) {
  if (const auto* revision = std::get_if<Revision>(&when)) return *revision;
  const auto* age = std::get_if<Duration>(&when);
  const WallTime time = age != nullptr ? now - *age : std::get<WallTime>(when);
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

absl::Status ScanChanges(const Log& log, const State& present, std::string_view key, Revision last,
                         absl::FunctionRef<bool(Event&)> visit) {
  // The chain leads only backwards, so it is entered at the end of the life that may span `last`.
  ASSIGN_OR_RETURN(Revision next, log.DeletionFrom(key, last));
  if (next == 0 || next > present.revision()) {
    const ObjectPtr& alive = present.Find(key);
    next = alive != nullptr ? alive->revision : 0;
  }
  for (Revision unvisited = last;;) {
    if (next == 0) {
      ASSIGN_OR_RETURN(next, log.DeletionUpTo(key, unvisited));
      if (next == 0) return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(std::optional<Event> event, log.Read(next));
    if (!event && Key::Parse(key).resource != kLeases) return MissingRevision(next);
    unvisited = std::min(last, next - 1);
    next = event ? event->previous_revision : 0;
    if (event && event->revision() <= last && !visit(*event)) return absl::OkStatus();
  }
}

absl::Status ScanTransaction(const Log& log, Revision revision,
                             absl::FunctionRef<void(const Event&)> visit) {
  Revision before = revision - 1;
  for (;; --before) {
    ASSIGN_OR_RETURN(const std::optional<Event> event, log.Read(before));
    if (!event || !event->continues) break;
  }
  return log.Scan(before, kNewestRevision, SecretValues::kHidden, [&](const Event& event) {
    visit(event);
    return event.continues;
  });
}

}  // namespace muster
