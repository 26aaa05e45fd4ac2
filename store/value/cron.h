// The schedules of CronJobs.
#pragma once

#include <absl/time/time.h>

#include <cstdint>
#include <optional>
#include <string_view>

#include "store/base/status.h"
#include "store/base/time.h"

namespace muster {

struct CronSchedule {
  // Reads five fields such as "*/15 9-17 * JAN,JUL mon-fri", or "@daily" and its like, or
  // "@every 90m". A time zone is not part of a schedule.
  static absl::StatusOr<CronSchedule> Parse(std::string_view text);

  // The last time that it names after `start` and up to `now`, or the first after `now` and up to
  // `end`. An interval counts from `start`. The search covers ten years at most.
  std::optional<WallTime> LastIn(WallTime start, WallTime now, const absl::TimeZone& zone) const;
  std::optional<WallTime> FirstIn(WallTime start, WallTime now, WallTime end,
                                  const absl::TimeZone& zone) const;

  bool operator==(const CronSchedule&) const = default;

  // Bit n is set if the field allows the value n. Sunday is 0.
  uint64_t minutes = 0;
  uint64_t hours = 0;
  uint64_t days = 0;
  uint64_t months = 0;
  uint64_t weekdays = 0;
  bool either_day_does = false;      // If neither `days` nor `weekdays` was a star.
  std::optional<Duration> interval;  // Set by "@every", in place of the fields.
};

// Whether the system's time zone database has `name`, such as "Europe/Oslo".
bool IsTimeZone(std::string_view name);

}  // namespace muster
