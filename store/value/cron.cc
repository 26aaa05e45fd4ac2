#include "store/value/cron.h"

#include <absl/strings/ascii.h>

#include <array>
#include <filesystem>
#include <fstream>

#include "store/base/text.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

struct CronField {
  uint64_t CronSchedule::*bits;
  uint32_t least;
  uint32_t most;
  std::string_view names;  // Three letters for each value, from the least.
};

constexpr std::array<CronField, 5> kFields = {{
    {&CronSchedule::minutes, 0, 59, ""},
    {&CronSchedule::hours, 0, 23, ""},
    {&CronSchedule::days, 1, 31, ""},
    {&CronSchedule::months, 1, 12, "janfebmaraprmayjunjulaugsepoctnovdec"},
    {&CronSchedule::weekdays, 0, 6, "sunmontuewedthufrisat"},
}};

constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kShorthands = {{
    {"@yearly", "0 0 1 1 *"},
    {"@annually", "0 0 1 1 *"},
    {"@monthly", "0 0 1 * *"},
    {"@weekly", "0 0 * * 0"},
    {"@daily", "0 0 * * *"},
    {"@midnight", "0 0 * * *"},
    {"@hourly", "0 * * * *"},
}};

std::vector<std::string_view> Words(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> words;
  for (size_t start = text.find_first_not_of(separators); start != std::string_view::npos;) {
    const size_t end = text.find_first_of(separators, start);
    words.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return words;
}

absl::StatusOr<uint32_t> ParseValue(std::string_view text, const CronField& field) {
  const std::string name = Lower(text);
  for (size_t at = 0; at < field.names.size(); at += 3) {
    if (field.names.substr(at, 3) == name) return field.least + at / 3;
  }
  const auto value = ParseInteger<uint32_t>(text);
  if (value && *value >= field.least && *value <= field.most) return *value;
  return BadInput("{} is not a value from {} to {}", Quoted(text), field.least, field.most);
}

// Reads "*", "5" or "5-20", each perhaps with a step. "5/10" runs on to the field's end.
absl::StatusOr<uint64_t> ParseRange(std::string_view text, const CronField& field) {
  const auto [range, step_text] = Cut(text, '/');
  const bool has_step = Has(text, "/");
  const uint64_t step = has_step ? ParseInteger<uint32_t>(step_text).value_or(0) : 1;
  if (step == 0) return BadInput("the step of {} is not a positive number", Quoted(text));
  uint32_t first = field.least;
  uint32_t last = field.most;
  if (!IsOneOf(range, {"*", "?"})) {
    const auto [from, to] = Cut(range, '-');
    ASSIGN_OR_RETURN(first, ParseValue(from, field));
    if (Has(range, "-")) {
      ASSIGN_OR_RETURN(last, ParseValue(to, field));
    } else if (!has_step) {
      last = first;
    }
  }
  if (first > last) return BadInput("the range {} ends before it starts", Quoted(text));
  uint64_t bits = 0;
  for (uint64_t value = first; value <= last; value += step) bits |= uint64_t{1} << value;
  return bits;
}

bool IsStar(std::string_view field) {
  return std::ranges::any_of(Words(field, ","), [](std::string_view range) {
    return IsOneOf(range, {"*", "?", "*/1", "?/1"});
  });
}

bool Allows(uint64_t bits, int64_t value) { return (bits >> value & 1) != 0; }

bool NamesHour(const CronSchedule& schedule, absl::CivilSecond time) {
  const bool day = Allows(schedule.days, time.day());
  const bool weekday =
      Allows(schedule.weekdays, (static_cast<int>(absl::GetWeekday(time)) + 1) % 7);
  return Allows(schedule.hours, time.hour()) && Allows(schedule.months, time.month()) &&
         (schedule.either_day_does ? day || weekday : day && weekday);
}

absl::CivilSecond Civil(WallTime time, const absl::TimeZone& zone) {
  return absl::ToCivilSecond(absl::UnixEpoch() + absl::FromChrono(time.time_since_epoch()), zone);
}

Duration WholeSeconds(Duration interval) {
  return std::max<Duration>(std::chrono::floor<std::chrono::seconds>(interval), 1s);
}

}  // namespace

absl::StatusOr<CronSchedule> CronSchedule::Parse(std::string_view text) {
  CronSchedule schedule;
  if (ConsumePrefix(text, "@every ")) {
    // Kubernetes knows no unit longer than the hour.
    if (!Has(text, "d")) schedule.interval = ParseDuration(text);
    if (!schedule.interval) return BadInput("{} is not a duration", Quoted(text));
    return schedule;
  }
  for (const auto& [name, meaning] : kShorthands) {
    if (text == name) text = meaning;
  }
  const std::vector<std::string_view> words = Words(text, " \t\n\v\f\r");
  if (words.size() != kFields.size())
    return BadInput("expected exactly 5 fields, found {}", words.size());
  for (size_t i = 0; i < kFields.size(); ++i) {
    for (const std::string_view range : Words(words[i], ",")) {
      ASSIGN_OR_RETURN(const uint64_t bits, ParseRange(range, kFields[i]));
      schedule.*kFields[i].bits |= bits;
    }
  }
  schedule.either_day_does = !IsStar(words[2]) && !IsStar(words[4]);
  return schedule;
}

std::optional<WallTime> CronSchedule::LastIn(WallTime start, WallTime now,
                                             const absl::TimeZone& zone) const {
  if (interval) {
    const int64_t turns = (now - start) / WholeSeconds(*interval);
    return turns > 0 ? std::optional(start + turns * WholeSeconds(*interval)) : std::nullopt;
  }
  start = std::max<WallTime>(start, now - std::chrono::years(10));
  for (WallTime time = std::chrono::floor<std::chrono::minutes>(now); time > start; time -= 1min) {
    const absl::CivilSecond civil = Civil(time, zone);
    if (!NamesHour(*this, civil)) {
      time -= civil.minute() * 1min;
    } else if (Allows(minutes, civil.minute())) {
      return time;
    }
  }
  return std::nullopt;
}

std::optional<WallTime> CronSchedule::FirstIn(WallTime start, WallTime now, WallTime end,
                                              const absl::TimeZone& zone) const {
  if (interval) {
    const WallTime next = LastIn(start, now, zone).value_or(start) + WholeSeconds(*interval);
    return next <= end ? std::optional(next) : std::nullopt;
  }
  for (WallTime time = std::chrono::floor<std::chrono::minutes>(now) + 1min; time <= end;
       time += 1min) {
    const absl::CivilSecond civil = Civil(time, zone);
    if (NamesHour(*this, civil) && Allows(minutes, civil.minute())) return time;
  }
  return std::nullopt;
}

bool IsTimeZone(std::string_view name) {
  const auto is_plain = [](std::string_view part) {
    return !part.empty() && std::ranges::all_of(part, [](char c) {
      return absl::ascii_isalnum(c) || c == '_' || c == '-' || c == '+';
    });
  };
  // Without dots or empty parts, a name cannot lead out of the database's folder.
  if (name.empty() || !std::ranges::all_of(Split(name, '/'), is_plain) || name == "localtime")
    return false;
  if (name == "UTC") return true;
  std::array<char, 4> magic{};
  std::ifstream(std::filesystem::path("/usr/share/zoneinfo") / name)
      .read(magic.data(), magic.size());
  return std::string_view(magic.data(), magic.size()) == "TZif";
}

}  // namespace muster
