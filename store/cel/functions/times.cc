#include "store/base/text.h"
#include "store/cel/library.h"
#include "store/value/cron.h"

namespace muster::cel {
namespace {

using Moment = absl::TimeZone::CivilInfo;

// Reads "Europe/Oslo" or "-05:00".
std::optional<absl::TimeZone> ZoneOf(std::string_view text, Meter& meter) {
  constexpr int64_t kCostOfFile = 200 * Meter::kStep;
  if (absl::TimeZone zone; !Has(text, ":")) {
    return meter.Charge(kCostOfFile) && IsTimeZone(text) &&
                   absl::LoadTimeZone(std::string(text), &zone)
               ? std::optional(zone)
               : std::nullopt;
  }
  const bool is_west = ConsumePrefix(text, "-");
  if (!is_west) ConsumePrefix(text, "+");
  const auto hours = ParseInteger<uint8_t>(Cut(text, ':').first);
  const auto minutes = ParseInteger<uint8_t>(Cut(text, ':').second);
  if (!hours || !minutes || hours > 23 || minutes > 59) return std::nullopt;
  return absl::FixedTimeZone((*hours * 60 + *minutes) * (is_west ? -60 : 60));
}

void AddPart(Library& library, std::string_view name, int64_t (*part)(const Moment&)) {
  library.Add(
      Concat("timestamp:", name, "() int; timestamp:", name, "(string) int"), [part](Call call) {
        const auto zone =
            call.size() > 1 ? ZoneOf(call[1].text(), call.meter) : absl::UTCTimeZone();
        return zone ? Value(part(zone->At(call[0].time()))) : Value::Error("unknown time zone");
      });
}

void AddParts(Library& library) {
  AddPart(library, "getFullYear", [](const Moment& at) -> int64_t { return at.cs.year(); });
  AddPart(library, "getMonth", [](const Moment& at) -> int64_t { return at.cs.month() - 1; });
  AddPart(library, "getDate", [](const Moment& at) -> int64_t { return at.cs.day(); });
  AddPart(library, "getDayOfMonth", [](const Moment& at) -> int64_t { return at.cs.day() - 1; });
  AddPart(library, "getDayOfYear",
          [](const Moment& at) -> int64_t { return absl::GetYearDay(at.cs) - 1; });
  AddPart(library, "getDayOfWeek",
          [](const Moment& at) { return (static_cast<int64_t>(absl::GetWeekday(at.cs)) + 1) % 7; });
  AddPart(library, "getHours", [](const Moment& at) -> int64_t { return at.cs.hour(); });
  AddPart(library, "getMinutes", [](const Moment& at) -> int64_t { return at.cs.minute(); });
  AddPart(library, "getSeconds", [](const Moment& at) -> int64_t { return at.cs.second(); });
  AddPart(library, "getMilliseconds",
          [](const Moment& at) { return absl::ToInt64Milliseconds(at.subsecond); });
  for (const auto& [name, unit] : {std::pair("getHours", absl::Hours(1)),
                                   {"getMinutes", absl::Minutes(1)},
                                   {"getSeconds", absl::Seconds(1)},
                                   {"getMilliseconds", absl::Milliseconds(1)}}) {
    library.Add(Concat("duration:", name, "() int"),
                [each = unit](Call call) { return call[0].duration() / each; });
  }
}

}  // namespace

Value ReadDuration(std::string_view text) {
  absl::Duration duration;
  return absl::ParseDuration(std::string(text), &duration) && !Has(text, "inf")
             ? Value::Duration(duration)
             : Value::Error(Concat("invalid duration ", Quoted(text)));
}

Value ReadTimestamp(std::string_view text) {
  absl::Time time;
  return absl::ParseTime(absl::RFC3339_full, std::string(text), &time, nullptr)
             ? Value::Timestamp(time)
             : Value::Error(Concat("invalid timestamp ", Quoted(text)));
}

void AddTimes(Library& library) {
  constexpr auto kChecks = Overload::Quirk::kChecksLiterals;
  library.Add(
      "duration(string) duration", [](Call call) { return ReadDuration(call[0].text()); }, kChecks);
  library.Add(
      "timestamp(string) timestamp", [](Call call) { return ReadTimestamp(call[0].text()); },
      kChecks);
  library.Add("timestamp(int) timestamp",
              [](Call call) { return Value::Timestamp(absl::FromUnixSeconds(call[0].integer())); });
  library.Add("+(duration,duration) duration",
              [](Call call) { return Value::Duration(call[0].duration() + call[1].duration()); });
  library.Add("-(duration,duration) duration",
              [](Call call) { return Value::Duration(call[0].duration() - call[1].duration()); });
  library.Add("+(timestamp,duration) timestamp",
              [](Call call) { return Value::Timestamp(call[0].time() + call[1].duration()); });
  library.Add("+(duration,timestamp) timestamp",
              [](Call call) { return Value::Timestamp(call[1].time() + call[0].duration()); });
  library.Add("-(timestamp,duration) timestamp",
              [](Call call) { return Value::Timestamp(call[0].time() - call[1].duration()); });
  library.Add("-(timestamp,timestamp) duration",
              [](Call call) { return Value::Duration(call[0].time() - call[1].time()); });
  AddParts(library);
}

}  // namespace muster::cel
