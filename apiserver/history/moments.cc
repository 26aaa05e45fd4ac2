#include "apiserver/history/moments.h"

#include "store/log/past.h"
#include "store/log/steady.h"
#include "store/value/api_error.h"

namespace muster {
namespace {

// When the revision was made or, if the log lacks it, the next one.
absl::StatusOr<WallTime> TimeOfRevision(const Log& log, Revision revision, WallTime now) {
  if (revision <= log.floor()) return log.OldestTime();
  ASSIGN_OR_RETURN(const std::optional<Event> event, log.Next(revision - 1));
  return event ? event->time.wall : now;
}

absl::StatusOr<PastMoment> SearchMoment(const Store& store, const State& present,
                                        std::string_view when) {
  ASSIGN_OR_RETURN(const When parsed, ParseWhen(when));
  const Log& log = store.log();
  const WallTime now = store.Now().wall;
  const Revision floor = log.floor();
  ASSIGN_OR_RETURN(const WallTime oldest, log.OldestTime());
  const auto outside = [&](std::string_view where) {
    return ApiError(
        400, "BadRequest",
        fmt::format("{} is {}; history runs from revision {} at {} to revision {} at {}", when,
                    where, std::max<Revision>(floor, 1), FormatMicros(oldest), present.revision(),
                    FormatMicros(now)));
  };
  constexpr std::string_view kTooOld = "before the oldest that is kept";
  constexpr std::string_view kTooNew = "in the future";

  if (const auto* revision = std::get_if<Revision>(&parsed)) {
    if (*revision < floor) return outside(kTooOld);
    if (*revision > present.revision()) return outside(kTooNew);
    ASSIGN_OR_RETURN(const WallTime time, TimeOfRevision(log, *revision, now));
    return PastMoment{*revision, time};
  }
  const auto* age = std::get_if<Duration>(&parsed);
  const WallTime time = age != nullptr ? now - *age : std::get<WallTime>(parsed);
  if (time < oldest) return outside(kTooOld);
  if (time > now) return outside(kTooNew);
  ASSIGN_OR_RETURN(const Revision revision, RevisionAt(log, time, now, present.revision()));
  return PastMoment{std::max(revision, floor), time};
}

}  // namespace

absl::StatusOr<PastMoment> FindMoment(const Store& store, const State& present,
                                      std::string_view when) {
  return ReadSteadily(store.log(), [&] { return SearchMoment(store, present, when); });
}

absl::StatusOr<Revision> FindRevision(const Store& store, const State& present,
                                      std::string_view when) {
  ASSIGN_OR_RETURN(const When parsed, ParseWhen(when));
  return RevisionAt(store.log(), parsed, store.Now().wall, present.revision());
}

}  // namespace muster
