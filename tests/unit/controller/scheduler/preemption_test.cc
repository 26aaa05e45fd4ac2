#include "reference/world.h"
#include "scheduler_fixture.h"

namespace muster {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class PreemptionTest : public SchedulerFixture {
 protected:
  // Leaves `urgent` waiting for the two victims to go.
  void StartPreemption() {
    AddNode("one", "cpu: 4, pods: 9");
    AddBoundPod("victim-a", "one", {"cpu: 2", "low"});
    AddBoundPod("victim-b", "one", {"cpu: 2", "low"});
    AddPod("urgent", {"cpu: 3", "high"});
    ASSERT_EQ(NomineeOf("urgent"), "one");
  }

  std::vector<std::string> EventReasons(std::string_view pod) {
    std::vector<std::string> reasons;
    for (const Json& event : cluster_.List(Concat("events/default/", pod, ".")))
      reasons.push_back(event["reason"].text());
    return reasons;
  }
};

TEST_F(PreemptionTest, NominatesAndEvictsInOneTransaction) {
  StartPreemption();
  EXPECT_THAT(TakeTransactions(),
              Contains(ElementsAre("urgent", "victim-a", "victim-a", "victim-b", "victim-b")));
  const Json victim = Settled("victim-a");
  EXPECT_EQ(victim["metadata"]["deletionGracePeriodSeconds"], 30);
  const Json& condition = reference::ConditionOf(victim, "DisruptionTarget");
  EXPECT_EQ(condition["status"], "True");
  EXPECT_EQ(condition["reason"], "PreemptionByScheduler");
  EXPECT_THAT(WhyNot("urgent"), HasSubstr("1 Insufficient cpu"));
}

TEST_F(PreemptionTest, RecordsEvents) {
  StartPreemption();
  EXPECT_THAT(EventReasons("victim-a"), ElementsAre("Preempted"));
  EXPECT_THAT(EventReasons("victim-b"), ElementsAre("Preempted"));
  EXPECT_THAT(EventReasons("urgent"), ElementsAre("FailedScheduling"));
  RemovePod("victim-a");
  RemovePod("victim-b");
  EXPECT_EQ(NodeOf("urgent"), "one");
  EXPECT_THAT(EventReasons("urgent"), Contains("Scheduled"));
}

TEST_F(PreemptionTest, HoldsTheRoomWhileVictimsLeave) {
  StartPreemption();
  RemovePod("victim-a");
  AddPod("intruder", {"cpu: 2"});
  AddPod("equal", {"cpu: 2", "high"});
  AddPod("weightless");
  EXPECT_EQ(NodeOf("intruder") + NodeOf("equal") + NodeOf("urgent"), "");
  EXPECT_EQ(NodeOf("weightless"), "one");
  RemovePod("victim-b");
  EXPECT_EQ(NodeOf("urgent"), "one");
  EXPECT_EQ(NomineeOf("urgent"), "");
  EXPECT_EQ(Replay(cluster_.core().TakeEvents()).mismatches, 0);
}

TEST_F(PreemptionTest, FreesTheRoomWhenThePreemptorIsDeleted) {
  StartPreemption();
  RemovePod("victim-a");
  AddPod("next", {"cpu: 2", "low"});
  EXPECT_EQ(NodeOf("next"), "");
  RemovePod("urgent");
  EXPECT_EQ(NodeOf("next"), "one");
}

TEST_F(PreemptionTest, FreesTheRoomWhenThePreemptorFitsElsewhere) {
  StartPreemption();
  RemovePod("victim-a");
  AddPod("next", {"cpu: 2", "low"});
  EXPECT_EQ(NodeOf("next"), "");
  AddNode("two", "cpu: 3, pods: 9");
  EXPECT_EQ(NodeOf("urgent"), "two");
  EXPECT_EQ(NodeOf("next"), "one");
}

TEST_F(PreemptionTest, DoesNotPreemptAgainWhileItsVictimsTerminate) {
  StartPreemption();
  AddNode("two", "cpu: 4, pods: 9");
  AddBoundPod("bystander", "two", {"cpu: 4", "low"});
  cluster_.Advance(10min);
  EXPECT_THAT(Terminating(), ElementsAre("victim-a", "victim-b"));
  cluster_.Delete("nodes//one");
  EXPECT_EQ(NomineeOf("urgent"), "two");
}

TEST_F(PreemptionTest, AHigherPriorityTakesOverANomination) {
  StartPreemption();
  AddPod("emergency", {"cpu: 3", "top"});
  EXPECT_EQ(NomineeOf("emergency"), "one");
  EXPECT_EQ(NomineeOf("urgent"), "");
  RemovePod("victim-a");
  RemovePod("victim-b");
  EXPECT_EQ(NodeOf("emergency"), "one");
  EXPECT_EQ(NodeOf("urgent"), "");
}

TEST_F(PreemptionTest, TwoPodsShareTheRoomOfOneThatIsLeavingAnyway) {
  AddNode("one", "cpu: 2, pods: 9");
  AddBoundPod("leaving", "one", {"cpu: 2", "low"});
  cluster_.Write(DeleteRequest(*cluster_.state().Find("pods/default/leaving")));
  AddPod("first", {"cpu: 1", "top"});
  AddPod("second", {"cpu: 1", "high"});
  ExpectToComeToRest(cluster_);
  EXPECT_EQ(NomineeOf("first"), "one");
  EXPECT_EQ(NomineeOf("second"), "one");
}

TEST_F(PreemptionTest, ANomineeRepelsOnlyWhileItsTermMatches) {
  cluster_.Patch("namespaces//default", "{metadata: {labels: {stage: live}}}");
  AddNode("one", "cpu: 1, pods: 9", "zone: a");
  AddBoundPod("victim", "one", {"cpu: 1", "low"});
  AddPod("urgent", {"cpu: 1", "high", "",
                    "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
                    "[{topologyKey: zone, labelSelector: {matchLabels: {app: web}}, "
                    "namespaceSelector: {matchLabels: {stage: live}}}]}}, "});
  AddPod("web", {.priority_class = "low", .labels = "app: web"});
  EXPECT_EQ(NodeOf("web"), "");
  cluster_.Patch("namespaces//default", "{metadata: {labels: {stage: test}}}");
  EXPECT_EQ(NodeOf("web"), "one");
}

TEST_F(PreemptionTest, DropsANominationThatCanComeToNothing) {
  StartPreemption();
  AddBoundPod("squatter", "one", {"cpu: 2", "top"});
  RemovePod("victim-a");
  RemovePod("victim-b");
  AddPod("modest", {"cpu: 1"});
  EXPECT_EQ(NomineeOf("urgent"), "");
  EXPECT_EQ(NodeOf("modest"), "one");
}

TEST_F(PreemptionTest, MakesRoomForSystemCriticalPods) {
  cluster_.Create(PriorityManifest("system-cluster-critical", 2'000'000'000));
  cluster_.Create(PriorityManifest("system-node-critical", 2'000'001'000));
  AddNode("one", "pods: 1");
  const std::string at_once = "terminationGracePeriodSeconds: 0, ";
  AddBoundPod("user", "one", {.priority_class = "top", .spec = at_once});
  AddPod("dns", {.priority_class = "system-cluster-critical", .spec = at_once});
  EXPECT_EQ(NodeOf("dns"), "one");
  AddPod("network", {.priority_class = "system-node-critical"});
  EXPECT_EQ(NodeOf("network"), "one");
  EXPECT_EQ(cluster_.List("pods/").size(), 1);
}

TEST_F(PreemptionTest, EvictsNobodyInVain) {
  cluster_.Create(PriorityManifest("patient", 10, "preemptionPolicy: Never"));
  AddNode("one", "cpu: 4, pods: 9", "zone: a");
  AddNode("two", "cpu: 1, pods: 9", "zone: a");
  AddBoundPod("peer", "one", {"cpu: 2", "high"});
  AddBoundPod("friend", "one", {"cpu: 2", "low", "app: friend"});
  AddBoundPod("foe", "two", {"cpu: 1", "low", "app: foe"});
  const auto near = [](std::string_view kind, std::string_view app) {
    return Concat("affinity: {", kind, ": {requiredDuringSchedulingIgnoredDuringExecution: ",
                  "[{topologyKey: zone, labelSelector: {matchLabels: {app: ", app, "}}}]}}, ");
  };
  const std::pair<const char*, PodParts> cases[] = {
      {"too-large-even-then", {"cpu: 3", "high"}},
      {"no-higher", {"cpu: 2", "low"}},
      {"never-preempts", {"cpu: 2", "patient"}},
      {"wants-another-zone", {"cpu: 2", "high", "", "nodeSelector: {zone: b}, "}},
      {"needs-its-victim", {"cpu: 2", "high", "", near("podAffinity", "friend")}},
      {"repelled-from-another-node", {"cpu: 2", "high", "", near("podAntiAffinity", "foe")}},
  };
  for (const auto& [name, parts] : cases) {
    AddPod(name, parts);
    EXPECT_EQ(NodeOf(name) + NomineeOf(name), "") << name;
    EXPECT_THAT(Terminating(), IsEmpty()) << name;
  }
}

TEST_F(PreemptionTest, SparesWhatABudgetProtectsUnlessThereIsNoOtherWay) {
  cluster_.Create(
      "{kind: PodDisruptionBudget, apiVersion: policy/v1, metadata: {name: db}, "
      "spec: {minAvailable: 1, selector: {matchLabels: {app: db}}}}");
  AddNode("one", "pods: 1");
  AddNode("two", "pods: 1");
  AddBoundPod("protected", "one", {.priority_class = "low", .labels = "app: db"});
  AddBoundPod("more-important", "two");
  AddPod("first", {.priority_class = "high"});
  EXPECT_THAT(Terminating(), ElementsAre("more-important"));
  AddPod("second", {.priority_class = "high"});
  EXPECT_THAT(Terminating(), ElementsAre("more-important", "protected"));
}

TEST_F(PreemptionTest, NoBudgetProtectsAPodWithoutLabels) {
  cluster_.Create(
      "{kind: PodDisruptionBudget, apiVersion: policy/v1, metadata: {name: rest}, spec: "
      "{minAvailable: 1, selector: {matchExpressions: [{key: app, operator: DoesNotExist}]}}}");
  AddNode("one", "pods: 1");
  AddNode("two", "pods: 1");
  AddBoundPod("bare", "one", {.priority_class = "low"});
  AddBoundPod("more-important", "two", {.labels = "app: web"});
  AddPod("urgent", {.priority_class = "high"});
  EXPECT_THAT(Terminating(), ElementsAre("bare"));
}

TEST_F(PreemptionTest, CanBeSwitchedOffAndOnAgain) {
  SetSchedulerProfile(cluster_, "{plugins: {postFilter: {disabled: [{name: DefaultPreemption}]}}}");
  AddNode("one", "pods: 1");
  AddBoundPod("victim", "one");
  AddPod("urgent", {.priority_class = "high"});
  EXPECT_THAT(Terminating(), IsEmpty());
  SetSchedulerProfile(cluster_, "");
  EXPECT_THAT(Terminating(), ElementsAre("victim"));
}

}  // namespace
}  // namespace muster
