#include "store/value/cron.h"

#include "store/base/text.h"
#include "support.h"

namespace muster {
namespace {

TEST(CronTest, AcceptsWhatKubernetesAccepts) {
  for (const std::string_view text :
       {"* * * * *", "59 23 31 12 6", "0 0 1 1 0", " 0\t0  ? JAN-mar Sun ", "5/10 * * * *",
        "1,2-4,*/30 * * * *", "@hourly", "@every 1h30m"})
    EXPECT_TRUE(CronSchedule::Parse(text).ok()) << text;
  for (const std::string_view text :
       {"", "* * * *", "* * * * * *", "60 * * * *", "* 24 * * *", "* * 0 * *", "* * * 13 *",
        "* * * * 7", "5-1 * * * *", "*/0 * * * *", "1/2/3 * * * *", "1-2-3 * * * *", "-1 * * * *",
        "jan * * * *", "@reboot", "@every soon", "@every 1d"})
    EXPECT_FALSE(CronSchedule::Parse(text).ok()) << text;
}

TEST(CronTest, NamesMeanTheirNumbers) {
  EXPECT_EQ(*CronSchedule::Parse("0 0 * feb,DEC mon-fri"), *CronSchedule::Parse("0 0 * 2,12 1-5"));
  EXPECT_EQ(*CronSchedule::Parse("@weekly"), *CronSchedule::Parse("0 0 * * sun"));
}

TEST(CronTest, FindsTheLastTimeInAZone) {
  const struct {
    const char *schedule, *zone, *now, *want;
  } cases[] = {
      {"*/15 * * * *", "UTC", "2027-03-01T10:44:59Z", "2027-03-01T10:30:00Z"},
      {"0 9 * * *", "Asia/Kolkata", "2027-03-01T03:29:00Z", "2027-02-28T03:30:00Z"},
      // That morning has no 02:30.
      {"30 2 * * *", "Europe/Oslo", "2027-03-28T12:00:00Z", "2027-03-27T01:30:00Z"},
      // Either day will do, unless one is a star.
      {"0 0 13 * fri", "UTC", "2027-03-12T01:00:00Z", "2027-03-12T00:00:00Z"},
      {"0 0 13 * *", "UTC", "2027-03-12T01:00:00Z", "2027-02-13T00:00:00Z"},
      {"@every 90m", "UTC", "2027-01-01T03:10:00Z", "2027-01-01T03:00:00Z"},
      {"0 0 30 2 *", "UTC", "2027-12-01T00:00:00Z", ""},
  };
  const WallTime start = ParseTime("2027-01-01T00:00:00Z").value_or(WallTime());
  for (const auto& c : cases) {
    absl::TimeZone zone;
    ASSERT_TRUE(absl::LoadTimeZone(c.zone, &zone));
    EXPECT_EQ(
        CronSchedule::Parse(c.schedule)->LastIn(start, ParseTime(c.now).value_or(start), zone),
        ParseTime(c.want))
        << c.schedule;
  }
}

TEST(CronTest, AListOfRangesAllowsExactlyItsValues) {
  for (int seed = 0; seed < kSeeds; ++seed) {
    Random random(seed);
    for (int round = 0; round < 100; ++round) {
      std::vector<std::string> ranges;
      uint64_t want = 0;
      for (uint64_t count = 1 + random.Below(4); count > 0; --count) {
        const uint64_t first = random.Below(60);
        const uint64_t last = first + random.Below(60 - first);
        const uint64_t step = 1 + random.Below(70);
        ranges.push_back(fmt::format("{}-{}/{}", first, last, step));
        for (uint64_t minute = first; minute <= last; ++minute)
          want |= uint64_t{(minute - first) % step == 0} << minute;
      }
      const std::string text = Join(ranges, ",") + " * * * *";
      const auto schedule = CronSchedule::Parse(text);
      ASSERT_TRUE(schedule.ok()) << "seed " << seed << ": " << text;
      EXPECT_EQ(schedule->minutes, want) << "seed " << seed << ": " << text;
    }
  }
}

TEST(CronTest, DamagedTextNeverAllowsAValueOutOfRange) {
  constexpr std::string_view kAlphabet = "0123456789*?/-, ";
  for (int seed = 0; seed < kSeeds; ++seed) {
    Random random(seed);
    for (int round = 0; round < 500; ++round) {
      std::string text = "10-40/5 1,20 */2 11 0-6";
      for (int i = 0; i < 2; ++i)
        text[random.Below(text.size())] = kAlphabet[random.Below(kAlphabet.size())];
      const CronSchedule got = CronSchedule::Parse(text).value_or(CronSchedule());
      EXPECT_EQ(got.minutes >> 60 | got.hours >> 24 | got.days >> 32 | got.months >> 13 |
                    got.weekdays >> 7 | ((got.days | got.months) & 1),
                0U)
          << "seed " << seed << ": " << text;
    }
  }
}

TEST(TimeZoneTest, IsAZoneOfTheDatabase) {
  for (const std::string_view name : {"UTC", "Europe/Oslo", "Etc/GMT+3"})
    EXPECT_TRUE(IsTimeZone(name)) << name;
  for (const std::string_view name :
       {"", "Local", "Europe", "Europe//Oslo", "Europe/../UTC", "Mars/Olympus", "leapseconds"})
    EXPECT_FALSE(IsTimeZone(name)) << name;
}

}  // namespace
}  // namespace muster
