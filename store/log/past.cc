#include "store/log/past.h"

#include "store/base/string_map.h"
#include "store/log/record.h"
#include "store/log/steady.h"
#include "store/state/index.h"
#include "store/value/api_error.h"

namespace muster {
namespace {

absl::Status TooOld(Revision revision) {
  return ApiError(410, "Expired", fmt::format("too old resource version: {}", revision));
}

absl::StatusOr<Revision> LastMadeBy(const Log& log, WallTime time, Revision newest) {
  ASSIGN_OR_RETURN(const WallTime oldest, log.OldestTime());
  Revision low = log.floor();
  if (low > 0 && time < oldest) return 0;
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

}  // namespace

absl::Status CheckRecent(const Log& log, Revision revision, Revision newest, Uptime now) {
  if (revision >= newest) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::optional<Event> next, log.Read(revision + 1));
  const bool is_recent = next && revision >= log.floor() && next->time.uptime + kWatchWindow >= now;
  return is_recent ? absl::OkStatus() : TooOld(revision);
}

absl::Status CheckUnexpired(const Log& log, Revision revision) {
  return revision >= log.floor() ? absl::OkStatus() : TooOld(revision);
}

absl::Status ScanRecent(const Log& log, Revision after, Revision last, SecretValues values,
                        absl::FunctionRef<bool(Event&)> visit) {
  // A stalled reader may outlast the margin, and must then not pass over what was dropped.
  Revision reached = after;
  bool has_gap = false;
  bool goes_on = true;
  const absl::Status status = log.Scan(after, last, values, [&](Event& event) {
    has_gap = event.revision() != ++reached;
    goes_on = !has_gap && visit(event);
    return goes_on;
  });
  if (status.ok() && goes_on && reached < last) has_gap = true;
  return has_gap || absl::IsOutOfRange(status) ? TooOld(after) : status;
}

absl::StatusOr<ObjectPtr> ObjectBefore(const Log& log, const Event& event, SecretValues values) {
  if (event.type == EventType::kAdded) return nullptr;
  ASSIGN_OR_RETURN(const std::optional<Event> previous, log.Read(event.previous_revision, values));
  if (!previous) return TooOld(event.revision());
  return previous->object;
}

absl::StatusOr<State> Rewind(const Log& log, State state, std::string_view prefix,
                             Revision revision) {
  StringSet rewound;
  absl::StatusOr<ObjectPtr> before = nullptr;
  RETURN_IF_ERROR(
      ScanRecent(log, revision, state.revision(), SecretValues::kHidden, [&](const Event& event) {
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
  return ReadSteadily(log, [&] { return LastMadeBy(log, time, newest); });
}

absl::Status ScanChanges(const Log& log, const State& present, std::string_view key, Revision last,
                         absl::FunctionRef<bool(Event&)> visit) {
  const Revision floor = log.floor();
  RETURN_IF_ERROR(log.CheckKept(last));
  // The chain leads only backwards, so it is entered at the end of the life that may span `last`.
  ASSIGN_OR_RETURN(Revision next, log.DeletionFrom(key, last));
  if (next == 0 || next > present.revision()) {
    const ObjectPtr& alive = present.Find(key);
    next = alive != nullptr ? alive->revision : 0;
  }
  Revision lasting = 0;
  for (Revision unvisited = last;;) {
    if (next == 0) {
      ASSIGN_OR_RETURN(next, log.DeletionUpTo(key, unvisited));
      if (next == 0) return log.CheckKept(floor);
    }
    ASSIGN_OR_RETURN(std::optional<Log::Change> change, log.ReadChange(next));
    if (!change && lasting != 0) {
      next = std::exchange(lasting, 0);
      continue;
    }
    RETURN_IF_ERROR(log.CheckKept(floor));
    if (!change && Key::Parse(key).resource != kLeases) return MissingRevision(next);
    const Revision revision = next;
    unvisited = std::min(last, revision - 1);
    next = change ? change->event.previous_revision : 0;
    lasting = change ? change->lasting_revision : 0;
    if (change && revision <= last && !visit(change->event)) return absl::OkStatus();
    if (revision <= floor) return absl::OkStatus();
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
