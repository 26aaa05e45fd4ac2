#include "store/base/time.h"

#include <absl/time/time.h>
#include <fmt/core.h>

#include <array>

#include "store/base/text.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

void PutDigits(std::string& text, size_t last, int64_t number) {
  for (; number > 0; number /= 10) text[last--] = static_cast<char>('0' + number % 10);
}

// Fills in the date and the time of day. Nearly every object has several, hence no library call.
std::string Fill(std::string pattern, WallTime time) {
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(day);
  const std::chrono::hh_mm_ss clock(time - day);
  PutDigits(pattern, 3, static_cast<int>(date.year()) % 10000);
  PutDigits(pattern, 6, static_cast<unsigned>(date.month()));
  PutDigits(pattern, 9, static_cast<unsigned>(date.day()));
  PutDigits(pattern, 12, clock.hours().count());
  PutDigits(pattern, 15, clock.minutes().count());
  PutDigits(pattern, 18, clock.seconds().count());
  if (pattern[19] == '.') PutDigits(pattern, 25, clock.subseconds().count());
  return pattern;
}

}  // namespace

WallTime WallNow() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

std::string FormatSeconds(WallTime time) { return Fill("0000-00-00T00:00:00Z", time); }

std::string FormatMicros(WallTime time) { return Fill("0000-00-00T00:00:00.000000Z", time); }

std::optional<WallTime> ParseTime(std::string_view text) {
  absl::Time time;
  // Abseil also takes numbers of any length, and "infinite-future".
  constexpr std::string_view kDate = "0000-00-00";
  const auto fits = [](char shape, char c) {
    return shape == '-' ? c == '-' : c >= '0' && c <= '9';
  };
  if (text.size() < 20 || !std::ranges::equal(kDate, text.substr(0, kDate.size()), fits) ||
      !absl::ParseTime(absl::RFC3339_full, {text.data(), text.size()}, &time, nullptr)) {
    return std::nullopt;
  }
  // An offset can carry it out of the years that print in four digits.
  const auto year = absl::ToCivilYear(time, absl::UTCTimeZone()).year();
  if (year < 0 || year > 9999) return std::nullopt;
  return WallTime(Duration(absl::ToUnixMicros(time)));
}

std::optional<Duration> ParseDuration(std::string_view text) {
  absl::Duration duration;
  if (Has(text, "d")) {
    const auto [days_text, rest] = Cut(text, 'd');
    const auto days = ParseInteger<uint16_t>(days_text);
    const auto more = rest.empty()     ? Duration()
                      : Has(rest, "d") ? std::nullopt
                                       : ParseDuration(rest);
    if (!days || !more) return std::nullopt;
    return std::chrono::days(*days) + *more;
  }
  constexpr absl::Duration kLongest = absl::Hours(24 * 365 * 290);  // As in Go.
  if (!absl::ParseDuration({text.data(), text.size()}, &duration) ||
      absl::AbsDuration(duration) > kLongest) {
    return std::nullopt;
  }
  return absl::ToChronoMicroseconds(duration);
}

std::string FormatAge(Duration age) {
  struct Unit {
    Duration size;
    char symbol;
  };
  struct Range {
    Duration below;
    Unit major, minor;
  };
  constexpr Unit kSecond{1s, 's'}, kMinute{1min, 'm'}, kHour{1h, 'h'}, kDay{24h, 'd'};
  constexpr Unit kYear{365 * 24h, 'y'}, kNone{Duration::max(), ' '};
  constexpr auto kRanges = std::to_array<Range>({{2min, kSecond, kNone},
                                                 {10min, kMinute, kSecond},
                                                 {3h, kMinute, kNone},
                                                 {8h, kHour, kMinute},
                                                 {48h, kHour, kNone},
                                                 {8 * kDay.size, kDay, kHour},
                                                 {2 * kYear.size, kDay, kNone},
                                                 {8 * kYear.size, kYear, kDay},
                                                 {Duration::max(), kYear, kNone}});
  if (age <= -2s) return "<invalid>";
  age = std::max(age, Duration());
  const Range& range = *std::ranges::lower_bound(kRanges, age, std::less_equal(), &Range::below);
  std::string text = fmt::format("{}{}", age / range.major.size, range.major.symbol);
  if (const int64_t rest = age % range.major.size / range.minor.size; rest > 0) {
    text += fmt::format("{}{}", rest, range.minor.symbol);
  }
  return text;
}

}  // namespace muster
