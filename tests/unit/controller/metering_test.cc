#include "controller/metering/scraper.h"
#include "controller/metering/usage_recorder.h"
#include "controller/simulation/simulation.h"
#include "store/base/text.h"
#include "store/metering/image_usage.h"
#include "store/rules/admission/resource_options.h"
#include "support.h"

namespace muster {
namespace {

using testing::SizeIs;

constexpr std::string_view kSummaries = "imageusages.muster/";

std::string Report(int second, double cpu_seconds, std::string_view pod = "p") {
  return fmt::format(R"(# TYPE node_cpu_usage_seconds_total counter
node_cpu_usage_seconds_total {2} {0}000
node_memory_working_set_bytes 2.048e+03 {0}000
container_cpu_usage_seconds_total{{container="c",namespace="default",pod="{3}"}} {1} {0}000
container_memory_working_set_bytes{{container="c",namespace="default",pod="{3}"}} 1024 {0}000
container_memory_working_set_bytes{{container="c",namespace="default",pod="{3}"}} NaN {0}000
container_cpu_usage_seconds_total{{container="c" 7
)",
                     second, cpu_seconds, 2 * cpu_seconds, pod);
}

class ScraperTest : public testing::Test {
 protected:
  ScraperTest() {
    cluster_.Create(
        "{kind: Node, metadata: {name: one}, status: {daemonEndpoints: {kubeletEndpoint: {Port: "
        "10250}}}}");
    cluster_.Create("{kind: Node, metadata: {name: silent}}");
    for (const char* rest : {"p}, spec: {nodeName: one", "q}, spec: {nodeName: silent"}) {
      cluster_.Create(
          Concat("{kind: Pod, metadata: {name: ", rest, ", containers: [{name: c, image: x}]}}"));
    }
  }

  void Scrape(const absl::StatusOr<std::string>& answer) {
    const auto fetch = [&](std::string_view node) {
      EXPECT_EQ(node, "one");
      return answer;
    };
    ScrapeKubelets(cluster_.state(), fetch, meter_);
  }

  std::optional<Consumption> UseOf(std::string_view pod) {
    const auto reading = meter_.ReadPod(*cluster_.state().Find(Concat("pods/default/", pod)), {});
    return reading ? std::optional(reading->containers.at(0).use) : std::nullopt;
  }

  TestCluster cluster_;
  KubeletMeter meter_;
};

TEST_F(ScraperTest, ARateTakesTwoReports) {
  Scrape(Report(100, 1));
  EXPECT_EQ(UseOf("p"), std::nullopt);
  for (int i = 0; i < 2; ++i) {
    Scrape(Report(110, 3.5));
    EXPECT_EQ(UseOf("p"), Consumption({250'000'000, 1024}));
  }
  const NodeReading node =
      meter_.ReadNode(*cluster_.state().Find("nodes//one"), cluster_.state(), {})
          .value_or(NodeReading());
  EXPECT_EQ(node.use, Consumption({500'000'000, 2048}));
  EXPECT_EQ(node.span.length, 10s);
  Scrape(Report(120, 0.5));  // The container has restarted.
  EXPECT_EQ(UseOf("p"), std::nullopt);
  Scrape(Report(130, 1.5));
  EXPECT_EQ(UseOf("p"), Consumption({100'000'000, 1024}));
  Scrape(Failure("refused"));
  EXPECT_EQ(UseOf("p"), std::nullopt);
}

TEST_F(ScraperTest, AKubeletCannotSpeakForAnothersPod) {
  Scrape(Report(100, 1, "q"));
  Scrape(Report(110, 2, "q"));
  EXPECT_EQ(UseOf("q"), std::nullopt);
}

class AdmittingCluster : public TestCluster {
 public:
  explicit AdmittingCluster(const ResourceOptions& options) {
    if (const auto request = RequestToSettle(options, state())) Write(*request);
  }

  void Remember(std::string_view image, std::string_view home, int days_ago, int count,
                int64_t cpu_millis) {
    const std::string key = SummaryKey(image, home);
    internal::ImageUsage summary;
    summary.mutable_metadata()->set_name(std::string(Key::Parse(key).name));
    summary.set_image(std::string(image));
    summary.set_pod_namespace(std::string(home));
    UsageSamples samples;
    for (int i = 0; i < count; ++i) samples.AddSample({cpu_millis * kNanosPerMilli, 64 << 20});
    AddToSummary(summary, DayOf(core().now().wall) - days_ago, samples);
    Write(CreateRequest(summary));
  }

  Json Admit(std::string_view resources) {
    Create(
        Concat("{kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, image: "
               "'hub:5000/app:1', resources: {",
               resources, "}}]}}"));
    Json admitted = Get("pods/default/p")["spec"]["containers"].items().at(0)["resources"];
    Delete("pods/default/p");
    return admitted;
  }
};

TEST(InitialResourcesTest, TakesTheFirstSetWithEnoughSamples) {
  const struct {
    std::string_view name;
    int own, days_ago, elsewhere, other_tag;
    bool within_namespace;
    Json want;
  } cases[] = {
      {"its own", 30, 0, 900, 900, false, "2m"},
      {"its own, older", 30, 29, 900, 900, false, "2m"},
      {"too old", 30, 30, 900, 900, false, "4m"},
      {"too few", 29, 0, 900, 900, false, "4m"},
      {"any tag, however few", 0, 0, 0, 1, false, "8m"},
      {"namespace only", 29, 0, 900, 900, true, "8m"},
      {"namespace only, and nothing there", 0, 0, 900, 0, true, {}},
      {"nothing", 0, 0, 0, 0, false, {}},
  };
  for (const auto& c : cases) {
    AdmittingCluster cluster(
        {.sets_initial = true, .initial_within_namespace = c.within_namespace});
    cluster.Remember("hub:5000/app:1", "default", c.days_ago, c.own, 2);
    cluster.Remember("hub:5000/app:1", "other", 0, c.elsewhere, 4);
    cluster.Remember("hub:5000/app@sha256:ab", "default", 0, c.other_tag, 8);
    cluster.Remember("hub:5000/application:1", "default", 0, 900, 12);
    EXPECT_EQ(cluster.Admit("")["requests"]["cpu"], c.want) << c.name;
  }
}

TEST(InitialResourcesTest, LeavesWhatIsGivenAndKeepsToLimitRanges) {
  AdmittingCluster cluster({.sets_initial = true});
  cluster.Remember("hub:5000/app:1", "default", 0, 30, 250);
  EXPECT_EQ(cluster.Admit("")["requests"], Yaml("{cpu: 256m, memory: 64Mi}"));
  EXPECT_EQ(cluster.Admit("limits: {cpu: 2}")["requests"], Yaml("{cpu: '2', memory: 64Mi}"));
  cluster.Create(
      "{kind: LimitRange, metadata: {name: r}, spec: {limits: [{type: Container, max: {cpu: 100m}, "
      "min: {memory: 1Gi}}]}}");
  EXPECT_EQ(cluster.Admit("")["requests"], Yaml("{cpu: 100m, memory: 1Gi}"));
}

TEST(InitialResourcesTest, ThePercentileIsTheNearestRank) {
  UsageHistogram histogram;
  for (int amount = 1; amount <= 10; ++amount) histogram.AddSample(amount);
  EXPECT_EQ(histogram.Percentile(90), 9);
  EXPECT_EQ(histogram.Percentile(91), 10);
}

TEST(UsageRecorderTest, WritesSeldomAndWithinItsBounds) {
  TestCluster cluster({"none"}, true);
  cluster.Create("{kind: Node, metadata: {name: one}}");
  for (size_t i = 0; i <= kMostSummariesOfRepository; ++i) {
    cluster.Create(fmt::format(
        "{{kind: Pod, metadata: {{name: p{0}, annotations: {{muster/cpu-usage: 12m}}}}, spec: "
        "{{nodeName: one, containers: [{{name: c, image: 'app:{0}'}}]}}}}",
        i));
  }
  cluster.Settle();
  Controllers recorder;
  recorder.push_back(MakeUsageRecorder("recorder", MakeSimulatedMeter()));
  Core core(cluster.state(), {}, Random(1), std::move(recorder), cluster.core().now());
  const auto writes_in = [&](std::chrono::minutes time) {
    const Revision before = core.state().revision();
    for (; time > 0min; time -= 1min) {
      core.set_now({core.now().wall + 1min, core.now().uptime + 1min});
      while (core.NextStep() <= core.now().uptime) core.RunControllers(64);
    }
    return static_cast<size_t>(core.state().revision() - before);
  };
  EXPECT_EQ(writes_in(1min), kMostSummariesOfRepository);
  EXPECT_EQ(writes_in(58min), 0);
  EXPECT_EQ(writes_in(1min), kMostSummariesOfRepository);
  EXPECT_THAT(core.state().List(kSummaries), SizeIs(kMostSummariesOfRepository));

  internal::ImageUsage summary;
  for (int day = 0; day < 2 * kUsageDays; ++day) AddToSummary(summary, day, {});
  EXPECT_EQ(summary.days_size(), kUsageDays);
}

TEST(ResourceOverrideTest, TakesItsStepsInOrder) {
  const struct {
    OverrideRatios ratios;
    std::string_view given, want;
  } cases[] = {
      {{50, 200, 25, 0},
       "limits: {memory: 1Gi}",
       "{limits: {cpu: '2', memory: 1Gi}, requests: {cpu: 500m, memory: 512Mi}}"},
      {{50, 200, 25, 25},
       "limits: {memory: 1Gi}, requests: {cpu: 400m}",
       "{limits: {cpu: '2', memory: 1Gi}, requests: {cpu: 100m, memory: 512Mi}}"},
      {{33}, "limits: {memory: 100Mi}", "{limits: {memory: 100Mi}, requests: {memory: 33Mi}}"},
      {{33}, "limits: {memory: 50M}", "{limits: {memory: 50M}, requests: {memory: 16M}}"},
      {{1, 0, 1},
       "limits: {memory: 2Mi, cpu: 5m}",
       "{limits: {cpu: 5m, memory: 2Mi}, requests: {cpu: 1m, memory: 1Mi}}"},
      {{0, 100},
       "limits: {memory: 1Gi, cpu: 4}",
       "{limits: {cpu: '1', memory: 1Gi}, requests: {cpu: '1', memory: 1Gi}}"},
      {{50, 200, 25}, "requests: {cpu: 1}", "{requests: {cpu: '1'}}"},
  };
  for (const auto& c : cases) {
    AdmittingCluster cluster({.ratios = c.ratios});
    EXPECT_EQ(cluster.Admit(c.given), AdmittingCluster({}).Admit(c.given)) << c.given;
    cluster.Patch(
        "namespaces//default",
        "{metadata: {labels: "
        "{clusterresourceoverrides.admission.autoscaling.openshift.io/enabled: 'true'}}}");
    EXPECT_EQ(cluster.Admit(c.given), Yaml(c.want)) << c.given;
  }
}

TEST(ResourceOverrideTest, LimitRangesGiveTheFloorAndTheCeiling) {
  AdmittingCluster cluster({.ratios = {10, 400}});
  cluster.Patch("namespaces//default",
                "{metadata: {labels: "
                "{clusterresourceoverrides.admission.autoscaling.openshift.io/enabled: 'true'}}}");
  cluster.Create(
      "{kind: LimitRange, metadata: {name: r}, spec: {limits: [{type: Container, max: {cpu: 2}, "
      "min: {memory: 200Mi}}]}}");
  EXPECT_EQ(cluster.Admit("limits: {memory: 1Gi}"),
            Yaml("{limits: {cpu: '2', memory: 1Gi}, requests: {cpu: '2', memory: 200Mi}}"));
}

}  // namespace
}  // namespace muster
