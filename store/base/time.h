// The two kinds of time, and their spellings.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace muster {

using Duration = std::chrono::microseconds;

// What the wall clock says. It is shown to people, and may jump.
using WallTime = std::chrono::sys_time<Duration>;

// How long Muster has run on a data folder, over all restarts. It never jumps, so timers use it.
using Uptime = Duration;

struct Moment {
  WallTime wall;
  Uptime uptime{};
};

WallTime WallNow();

// RFC 3339 in UTC, with no fraction or with six digits of it.
std::string FormatSeconds(WallTime time);
std::string FormatMicros(WallTime time);

// Accepts any offset and any fraction.
std::optional<WallTime> ParseTime(std::string_view text);

// Reads "90s", "1h30m", "500ms" or "30d".
std::optional<Duration> ParseDuration(std::string_view text);

// Writes an age as kubectl shows it: "45s", "5m30s", "3d4h".
std::string FormatAge(Duration age);

}  // namespace muster
