#include "store/base/text.h"
#include "store/value/api_error.h"
#include "store/value/quantity.h"
#include "store/value/selector.h"
#include "support.h"

namespace muster {
namespace {

constexpr int64_t kLargest = std::numeric_limits<int64_t>::max();

TEST(QuantityTest, IsStoredAsKubernetesStoresIt) {
  // The right sides were read from kube-apiserver 1.34.3.
  const std::vector<std::pair<std::string_view, std::string_view>> cases = {
      {"1.5Gi", "1536Mi"},
      {"0.5Ki", "512"},
      {"1.1Ki", "1126400m"},
      {"0.001Ki", "1024m"},
      {"1000m", "1"},
      {".5", "500m"},
      {"15e2", "1500"},
      {"1e-10", "1e-9"},
      {"1e100", "10e99"},
      {"8Ei", "9223372036854775807"},
      {"0Gi", "0"},
      {"k", "0"},
      {"1E6", "1E6"},
      {"+5", "+5"},
      {"1.500", "1.500"},
      {"01", "01"},
      {"12345678901234567890123m", "12345678901234567890123m"},
  };
  for (const auto& [text, stored] : cases) EXPECT_EQ(Quantity::Normalize(text), stored) << text;
}

TEST(QuantityTest, KeepsTheAmountPastTheLastSuffix) {
  EXPECT_EQ(Quantity::Normalize("1000E"), "1e21");
}

TEST(QuantityTest, RefusesJunk) {
  for (const std::string_view text : {"", "lots", "1.2.3", "1GB", "1K", "1gi", "1e", "1e1.5", "1 m",
                                      "--1", "1e+-1", "1e99999999999"}) {
    EXPECT_FALSE(Quantity::Parse(text).has_value()) << text;
  }
}

TEST(QuantityTest, RoundsAwayFromZeroAndSaturates) {
  EXPECT_EQ(Quantity::Of("1n").Millis(), 1);
  EXPECT_EQ(Quantity::Of("1001m").Units(), 2);
  EXPECT_EQ(Quantity::Of("-1001m").Units(), -2);
  EXPECT_EQ(Quantity::Of("9223372036854775806").Units(), kLargest - 1);
  EXPECT_EQ(Quantity::Of("9223372036854775808").Units(), kLargest);
  EXPECT_EQ(Quantity::Of("1e2000000000").Millis(), kLargest);
  EXPECT_EQ(Quantity::Of("1e-2000000000").Millis(), 1);
}

TEST(QuantityTest, SpellingKeepsAmountAndOrder) {
  constexpr auto kSuffixes =
      std::to_array<std::pair<const char*, int64_t>>({{"m", 1},
                                                      {"", 1000},
                                                      {"k", 1'000'000},
                                                      {"Ki", 1'024'000},
                                                      {"e2", 100'000},
                                                      {"Mi", 1'048'576'000}});
  Random random(1);
  const auto draw = [&] {
    const auto [suffix, millis] = kSuffixes.at(random.Below(kSuffixes.size()));
    const auto number = static_cast<int64_t>(random.Below(4096)) - 2048;
    return std::pair(fmt::format("{}{}", number, suffix), number * millis);
  };
  for (int i = 0; i < 5000; ++i) {
    const auto [text, millis] = draw();
    const auto [other_text, other_millis] = draw();
    const std::string stored = Quantity::Normalize(text).value_or("");
    ASSERT_EQ(Quantity::Of(stored).Millis(), millis) << text;
    ASSERT_EQ(Quantity::Normalize(stored), stored) << text;
    ASSERT_TRUE((Quantity::Of(text) <=> Quantity::Of(other_text)) == (millis <=> other_millis))
        << text << " " << other_text;
  }
}

TEST(SelectorTest, MatchesLabels) {
  Labels labels;
  Slot(&labels, "rank") = "5";
  Slot(&labels, "env") = "prod";
  const std::vector<std::pair<std::string_view, bool>> cases = {
      {"", true},
      {"env", true},
      {"!env", false},
      {"env==prod", true},
      {"env!=prod", false},
      {"tier!=web", true},
      {"tier notin (web)", true},
      {" env in( qa , prod ) , rank>4", true},
      {"rank>5", false},
      {"rank<6", true},
      {"env>1", false},
      {"tier=", false},
  };
  for (const auto& [text, matches] : cases) {
    const Selector selector = Selector::ParseLabels(text).value();
    EXPECT_EQ(selector.Matches(labels), matches) << text;
    EXPECT_EQ(Selector::ParseLabels(selector.ToString()).value().ToString(), selector.ToString())
        << text;
  }
}

TEST(SelectorTest, RefusesBadSyntax) {
  for (const std::string_view text :
       {"a in b", "a=b,", "=a", "a b", "!a=b", "a in (b", "a>x", "a=b c", "a/b/c"}) {
    EXPECT_FALSE(Selector::ParseLabels(text).ok()) << text;
  }
  for (const std::string_view text : {"a", "a=b=c", "a=b\\", "a=\\b"})
    EXPECT_FALSE(Selector::ParseFields(text).ok()) << text;
  EXPECT_EQ(Selector::ParseFields("a=x\\,y,b!=").value().PinnedValue("a"), "x,y");
}

TEST(ApiErrorTest, AReadThatRetentionOvertookIsNoFaultOfTheServer) {
  EXPECT_EQ(HttpCodeOf(absl::OutOfRangeError("too old")), 400);
  EXPECT_EQ(HttpCodeOf(absl::DataLossError("damaged")), 500);
}

TEST(TimeTest, AgesAreWrittenAsKubectlDoes) {
  const std::vector<std::pair<Duration, std::string_view>> cases = {
      {-2s, "<invalid>"}, {-1s, "0s"},   {119s, "119s"},      {120s, "2m"},
      {599s, "9m59s"},    {601s, "10m"}, {181min, "3h1m"},    {47h, "47h"},
      {49h, "2d1h"},      {200h, "8d"},  {24h * 731, "2y1d"},
  };
  for (const auto& [age, text] : cases) EXPECT_EQ(FormatAge(age), text);
}

TEST(TimeTest, ReadsTimesAndDurations) {
  EXPECT_EQ(FormatMicros(ParseTime("2020-02-29T23:30:00.25-01:00").value_or(WallTime())),
            "2020-03-01T00:30:00.250000Z");
  EXPECT_EQ(ParseTime("2020-02-30T00:00:00Z"), std::nullopt);
  EXPECT_EQ(ParseTime("0-01-1T0:4:5.6+01:10"), std::nullopt);
  EXPECT_EQ(ParseTime("0000-01-01T00:00:00+01:00"), std::nullopt);
  EXPECT_EQ(ParseDuration("1d1h30m"), 25h + 30min);
  EXPECT_EQ(ParseDuration("inf"), std::nullopt);
}

TEST(TextTest, TerminalControlsBecomeText) {
  EXPECT_EQ(Printable("a\x1b[2J\u009bé\n"), "a\\x1b[2J\\x9bé\\x0a");
}

}  // namespace
}  // namespace muster
