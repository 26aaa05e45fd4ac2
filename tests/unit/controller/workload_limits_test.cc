// What stock cannot be asked in a scenario: long times, jumps of the clock and absurd sizes.
#include "store/base/text.h"
#include "support.h"

namespace muster {
namespace {

using testing::SizeIs;

constexpr std::string_view kPodKeys = "pods/default/";

std::string Workload(std::string_view kind, std::string_view spec, std::string_view pod = "") {
  const bool is_job = kind == "Job";
  return fmt::format(
      "{{apiVersion: {}/v1, kind: {}, metadata: {{name: w}}, spec: {{{}, {}template: {{metadata: "
      "{{labels: {{a: b}}}}, spec: {{containers: [{{name: c, image: i}}], {}{}}}}}}}}}",
      is_job ? "batch" : "apps", kind, spec, is_job ? "" : "selector: {matchLabels: {a: b}}, ",
      is_job ? "restartPolicy: Never, " : "", pod);
}

class WorkloadLimitsTest : public testing::Test {
 protected:
  WorkloadLimitsTest() {
    cluster_.Create("{kind: Node, metadata: {name: node}}");
    cluster_.Patch("nodes//node", "{spec: {taints: null}}");
  }

  // Plays a kubelet on which no pod can run. Returns how many it has turned away.
  int FailPodsFor(Duration time) {
    int failed = 0;
    for (Duration passed{}; passed < time; passed += 500ms) {
      cluster_.Advance(500ms);
      for (const ObjectPtr& pod : cluster_.state().List(kPodKeys)) {
        if (!seen_.emplace(pod->metadata().uid()).second) continue;
        cluster_.Patch(pod->key, "{status: {phase: Failed}}", "status");
        ++failed;
      }
    }
    return failed;
  }

  void JumpClock(Duration by) {
    const Moment now = cluster_.core().now();
    cluster_.core().set_now({now.wall + by, now.uptime});
  }

  TestCluster cluster_{{"deployment", "replicaset", "statefulset", "daemonset", "job", "cronjob",
                        "ttl-after-finished", "garbage-collector"}};
  std::set<std::string> seen_;
};

class AnyWorkloadTest : public WorkloadLimitsTest,
                        public testing::WithParamInterface<std::pair<std::string, std::string>> {};

TEST_P(AnyWorkloadTest, PodsThatAlwaysFailAreReplacedEverMoreSlowly) {
  cluster_.Create(Workload(GetParam().first, GetParam().second));
  EXPECT_GE(FailPodsFor(5min), 4);
  EXPECT_THAT(FailPodsFor(30min), testing::AllOf(testing::Ge(2), testing::Le(8)));
}

TEST_P(AnyWorkloadTest, ARefusedTemplateWritesLittle) {
  cluster_.Create(Workload(GetParam().first, GetParam().second, "serviceAccountName: missing"));
  for (int i = 0; i < 60; ++i) cluster_.Advance(1min);
  const Revision before = cluster_.state().revision();
  for (int i = 0; i < 60; ++i) cluster_.Advance(1min);
  EXPECT_EQ(cluster_.state().revision(), before);
  EXPECT_LT(before, 20);
}

TEST_P(AnyWorkloadTest, AQuietOneWritesNothing) {
  cluster_.Create(Workload(GetParam().first, GetParam().second));
  cluster_.Settle();
  cluster_.Patch(cluster_.state().List(kPodKeys).at(0)->key,
                 "{status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}}",
                 "status");
  cluster_.Settle();
  const Revision before = cluster_.state().revision();
  cluster_.Advance(30min);
  EXPECT_EQ(cluster_.state().revision(), before);
}

INSTANTIATE_TEST_SUITE_P(Kinds, AnyWorkloadTest,
                         testing::Values(std::pair("Deployment", "replicas: 1"),
                                         std::pair("StatefulSet", "replicas: 1"),
                                         std::pair("DaemonSet", "minReadySeconds: 0"),
                                         std::pair("Job", "backoffLimit: 1000")),
                         [](const auto& each) { return each.param.first; });

TEST_F(WorkloadLimitsTest, TwoBillionReplicasStopAtABound) {
  const auto cases = std::to_array<std::pair<const char*, const char*>>(
      {{"Deployment", "replicas: 2000000000"},
       {"StatefulSet", "replicas: 2000000000, podManagementPolicy: Parallel"},
       {"Job", "parallelism: 2000000000"}});
  for (const auto& [kind, spec] : cases) {
    TestCluster cluster({"deployment", "replicaset", "statefulset", "job"});
    cluster.Create(Workload(kind, spec));
    for (int i = 0; i < 20; ++i) {
      cluster.Advance(1s);
      cluster.core().TakeEvents();
    }
    EXPECT_EQ(cluster.state().List(kPodKeys).size(), 50'000) << kind;
  }
}

TEST_F(WorkloadLimitsTest, AJumpOfTheClockEndsNoJobAndDeletesNone) {
  constexpr std::string_view kJob = "jobs.batch/default/w";
  cluster_.Create(Workload("Job", "activeDeadlineSeconds: 60, ttlSecondsAfterFinished: 60"));
  cluster_.Settle();
  JumpClock(24h);
  cluster_.Patch(kJob, "{metadata: {labels: {touched: once}}}");
  cluster_.Advance(59s);
  EXPECT_EQ(cluster_.Get(kJob)["status"]["active"], 1);
  cluster_.Advance(2s);
  EXPECT_EQ(cluster_.Get(kJob)["status"]["conditions"].items().at(1)["type"], "Failed");
  JumpClock(24h);
  cluster_.Patch(kJob, "{metadata: {labels: {touched: twice}}}");
  cluster_.Advance(55s);
  EXPECT_FALSE(cluster_.Get(kJob).is_null());
  cluster_.Advance(6s);
  EXPECT_TRUE(cluster_.Get(kJob).is_null());
}

TEST_F(WorkloadLimitsTest, ARecreationGoesOnOnceAStuckPodIsReleased) {
  cluster_.Create(Workload("Deployment", "replicas: 1, strategy: {type: Recreate}"));
  cluster_.Settle();
  const std::string stuck = cluster_.state().List(kPodKeys).at(0)->key;
  cluster_.Patch(stuck, "{metadata: {finalizers: [example.com/hold]}}");
  cluster_.Patch("deployments.apps/default/w",
                 "{spec: {template: {metadata: {annotations: {version: two}}}}}");
  cluster_.Settle();
  EXPECT_THAT(cluster_.List(kPodKeys), SizeIs(1));
  cluster_.Patch(stuck, "{metadata: {labels: {a: other}}}");
  cluster_.Settle();
  EXPECT_THAT(cluster_.List(kPodKeys), SizeIs(2));
}

TEST_F(WorkloadLimitsTest, ACronJobKeepsToItsConcurrencyPolicy) {
  for (const auto& [policy, jobs] : {std::pair("Allow", 5), {"Forbid", 1}, {"Replace", 1}}) {
    const std::string name = Lower(policy);
    cluster_.Create(fmt::format(
        "{{apiVersion: batch/v1, kind: CronJob, metadata: {{name: {}}}, spec: {{schedule: '* * * "
        "* *', concurrencyPolicy: {}, jobTemplate: {{spec: {{template: {{spec: {{restartPolicy: "
        "Never, containers: [{{name: c, image: i}}]}}}}}}}}}}}}",
        name, policy));
    cluster_.Advance(90s);
    const std::string first = cluster_.state().List("jobs.batch/default/" + name).at(0)->key;
    cluster_.Advance(210s);
    EXPECT_THAT(cluster_.List("jobs.batch/default/" + name), SizeIs(jobs)) << policy;
    EXPECT_THAT(cluster_.Get("cronjobs.batch/default/" + name)["status"]["active"].items(),
                SizeIs(jobs));
    EXPECT_EQ(cluster_.Get(first).is_null(), name == "replace") << policy;
  }
  JumpClock(24h);
  cluster_.Advance(61s);
  EXPECT_LE(cluster_.List("jobs.batch/default/allow").size(), 5 + 10 + 2);
}

}  // namespace
}  // namespace muster
