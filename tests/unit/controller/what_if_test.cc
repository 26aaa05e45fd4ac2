#include "controller/replay/what_if/what_if.h"

#include "controller/scheduler/policy/policy_file.h"
#include "store/base/text.h"
#include "support.h"

namespace muster {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

class WhatIfTest : public testing::Test {
 protected:
  void AddNode(std::string_view name, std::string_view capacity = "cpu: 4") {
    cluster_.Create(Concat("{kind: Node, metadata: {name: ", name, ", labels: {name: ", name,
                           "}}, status: {capacity: {pods: 9, ", capacity, "}}}"));
  }

  void AddPod(std::string_view name, std::string_view limits, std::string_view spec = "") {
    cluster_.Create(Concat("{kind: Pod, metadata: {name: ", name, "}, spec: {", spec,
                           "tolerations: [{operator: Exists}], containers: [{name: c, image: x, "
                           "resources: {limits: {",
                           limits, "}}}]}}"));
    cluster_.Settle();
  }

  void RunPod(std::string_view name, std::string_view limits, Duration time) {
    AddPod(name, limits);
    cluster_.Advance(time);
    cluster_.Delete(Concat("pods/default/", name));
  }

  absl::StatusOr<Comparison> Try(const WhatIf& what_if, Revision after = 0) {
    EXPECT_EQ(log_->Append(cluster_.core().TakeEvents()), absl::OkStatus());
    const State& state = cluster_.state();
    return Compare(ReadWorkload(*log_, state, after, state.revision()).value(), what_if);
  }
  Comparison Replay(const WhatIf& what_if = {}) { return Try(what_if).value(); }

  TestCluster cluster_{{"scheduler"}};
  ScratchFolder folder_;
  std::unique_ptr<Log> log_ = Log::Open(folder_.path()).value();
};

TEST_F(WhatIfTest, APodKeepsItsRunningTimeAndNotItsEnd) {
  AddNode("one");
  for (int i = 0; i < 3; ++i) RunPod("same-name", "cpu: 4", 100s);
  const Comparison closer = Replay({.arrival_scale = 10});
  EXPECT_THAT(closer.logged.waits, ElementsAre(0s, 0s, 0s));
  EXPECT_THAT(closer.replayed.waits, ElementsAre(0s, 90s, 180s));
  EXPECT_EQ(closer.replayed.peak[kWaitingPods], 2);
  EXPECT_EQ(closer.replayed.length, 200s);
  EXPECT_THAT(Replay({.arrival_scale = 10, .added_nodes = 1}).replayed.waits,
              ElementsAre(0s, 0s, 80s));
}

TEST_F(WhatIfTest, APodThatWasNeverBoundRunsForAsLongAsItExisted) {
  AddNode("small", "cpu: 1");
  RunPod("first", "cpu: 1, x.io/y: 1", 60s);
  AddNode("late", "cpu: 1, x.io/y: 1");
  RunPod("second", "cpu: 1, x.io/y: 1", 10s);
  const Comparison comparison = Replay();
  EXPECT_EQ(comparison.logged.bound, 1);
  EXPECT_THAT(comparison.replayed.waits, ElementsAre(60s, 60s));
  EXPECT_THAT(comparison.assumptions, Contains(HasSubstr("as long as they existed: 1 pod.")));
}

TEST_F(WhatIfTest, APackingPolicyUsesFewerNodes) {
  for (const char* name : {"a", "b", "c", "d"}) AddNode(name);
  for (const char* name : {"p", "q", "r", "s"}) AddPod(name, "cpu: 1");
  cluster_.Advance(10s);
  cluster_.Delete("pods/default/p");
  const Comparison comparison = Replay({.policy = CanonicalPolicy(R"(
    apiVersion: kubescheduler.config.k8s.io/v1
    kind: KubeSchedulerConfiguration
    profiles:
    - schedulerName: packer
      pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}]
  )")
                                                      .value()});
  EXPECT_EQ(comparison.logged.peak[kNodesUsed], 4);
  EXPECT_EQ(comparison.replayed.peak[kNodesUsed], 1);
  EXPECT_DOUBLE_EQ(comparison.replayed.mean[kCpuUsed], 0.25);
  EXPECT_THAT(
      comparison.assumptions,
      Contains(R"(The profile packer stands in for the scheduler "default-scheduler": 4 pods.)"));
}

TEST_F(WhatIfTest, AVictimLeavesAfterItsGracePeriod) {
  cluster_.Create(
      "{kind: PriorityClass, apiVersion: scheduling.k8s.io/v1, metadata: {name: high}, value: 9}");
  AddNode("one");
  AddNode("two");
  AddPod("low", "cpu: 4", "terminationGracePeriodSeconds: 7, ");
  cluster_.Advance(10s);
  AddPod("high", "cpu: 4", "priorityClassName: high, ");
  const Comparison comparison = Replay({.removed_nodes = {"two"}});
  EXPECT_EQ(comparison.logged.preemptions, 0);
  EXPECT_EQ(comparison.replayed.preemptions, 1);
  EXPECT_THAT(comparison.replayed.waits, ElementsAre(0s, 7s));
}

TEST_F(WhatIfTest, PodsFirstSeenOnANodeStayUnlessItGoes) {
  AddNode("one");
  AddNode("two");
  AddPod("p", "cpu: 1", "nodeName: one, ");
  AddPod("q", "cpu: 1", "nodeName: one, ");
  EXPECT_EQ(Replay().replayed.peak[kNodesUsed], 1);
  EXPECT_EQ(Replay({.reschedules = true}).replayed.peak[kNodesUsed], 2);
  cluster_.Advance(10s);
  cluster_.Delete("nodes//one");
  const Comparison comparison = Replay();
  EXPECT_EQ(comparison.replayed.pods, 2);
  EXPECT_EQ(comparison.logged.series.back()[kCpuUsed], 0.25);
  EXPECT_EQ(comparison.replayed.peak[kCpuUsed], 0.5);
  EXPECT_THAT(comparison.assumptions, Contains(HasSubstr("when a node went: 2 pods")));
}

TEST_F(WhatIfTest, AFreeGpuIsStrandedWithoutItsCpu) {
  AddNode("one", "cpu: 8, nvidia.com/gpu: 4");
  AddPod("learner", "cpu: 2, nvidia.com/gpu: 1");
  AddPod("hog", "cpu: 3");
  const Figures figures = Replay().logged;
  EXPECT_EQ(figures.peak[kStrandedGpus], 2);
  EXPECT_EQ(figures.peak[kGpusUsed], 0.25);
}

TEST_F(WhatIfTest, APartOfTheLogStartsFromItsState) {
  AddNode("one");
  RunPod("gone", "cpu: 1", 10s);
  AddPod("stays", "cpu: 3");
  const Revision after = cluster_.state().revision();
  AddPod("waits", "cpu: 2");
  const Figures figures = Try({}, after).value().replayed;
  EXPECT_EQ(figures.pods, 2);
  EXPECT_EQ(figures.bound, 1);
}

TEST_F(WhatIfTest, RefusesWhatCannotBeMeant) {
  EXPECT_EQ(Replay().replayed.pods, 0);
  EXPECT_THAT(Try({.added_nodes = 1}).status().ToString(), HasSubstr("no node to copy"));
  AddNode("one");
  for (const WhatIf& wrong :
       std::vector<WhatIf>{{.arrival_scale = 0},
                           {.added_nodes = kMaxAddedNodes + 1},
                           {.added_nodes = 1, .like_node = "two"},
                           {.removed_nodes = {"two"}},
                           {.removed_labels = *Selector::ParseLabels("name=two")}})
    EXPECT_TRUE(absl::IsInvalidArgument(Try(wrong).status()));
}

// Each pod ends a fixed time after its binding, as it will in the replay.
TEST(WhatIfPropertyTest, AnUnchangedReplayRepeatsTheLog) {
  for (int seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    TestCluster cluster({"scheduler"});
    for (int i = 0; i < 5; ++i) {
      cluster.Create(fmt::format(
          "{{kind: Node, metadata: {{name: n{}}}, status: {{capacity: {{pods: 9, cpu: {}}}}}}}", i,
          4 + random.Below(5)));
    }
    for (int step = 0; step < 400; ++step) {
      const std::vector<Json> pods = cluster.List("pods/");
      if (step < 100 && random.Below(3) > 0) {
        cluster.Create(fmt::format(
            "{{kind: Pod, metadata: {{name: p{}}}, spec: {{tolerations: [{{operator: Exists}}], "
            "containers: [{{name: c, image: x, resources: {{limits: {{cpu: {}}}}}}}]}}}}",
            step, 1 + random.Below(4)));
      } else if (!pods.empty()) {
        const Json& pod = pods[random.Below(pods.size())];
        if (!pod["spec"]["nodeName"].is_null())
          cluster.Delete("pods/default/" + pod["metadata"]["name"].text());
      }
      cluster.Advance(1s);
    }
    const ScratchFolder folder;
    const auto log = Log::Open(folder.path()).value();
    ASSERT_EQ(log->Append(cluster.core().TakeEvents()), absl::OkStatus());
    const State& state = cluster.state();
    const Comparison same =
        Compare(ReadWorkload(*log, state, 0, state.revision()).value(), {}).value();
    EXPECT_GT(same.logged.waits.back(), 0s);
    EXPECT_EQ(same.replayed.waits, same.logged.waits);
    EXPECT_EQ(same.replayed.series, same.logged.series);
  }
}

}  // namespace
}  // namespace muster
