#include "scheduler_fixture.h"
#include "store/codec/from_json.h"

namespace muster {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

using SchedulerTest = SchedulerFixture;

TEST_F(SchedulerTest, BindsByPriorityAndThenAge) {
  AddPod("z-oldest");
  AddPod("a-younger");
  AddPod("urgent", {.priority_class = "high"});
  EXPECT_EQ(WhyNot("urgent"), "no nodes available to schedule pods");
  AddNode("one", "pods: 2");
  EXPECT_EQ(NodeOf("urgent"), "one");
  EXPECT_EQ(NodeOf("z-oldest"), "one");
  EXPECT_THAT(WhyNot("a-younger"), StartsWith("0/1 nodes are available: 1 Too many pods."));
}

TEST_F(SchedulerTest, AWaitingPodCostsNothingUntilAChangeCouldHelp) {
  AddNode("one", "cpu: 1, pods: 9");
  AddPod("first", {"cpu: 1"});
  AddPod("second", {"cpu: 1"});
  EXPECT_THAT(WhyNot("second"), StartsWith("0/1 nodes are available: 1 Insufficient cpu."));
  EXPECT_EQ(cluster_.List("events/default/second.").at(0)["reason"], "FailedScheduling");

  AddNode("tiny", "cpu: 100m, pods: 9");
  EXPECT_THAT(WhyNot("second"), StartsWith("0/2 nodes are available: 2 Insufficient cpu."));
  cluster_.Patch("pods/default/first", "{status: {phase: Succeeded}}", "status");
  cluster_.Settle();
  EXPECT_EQ(cluster_.Get("pods/default/second")["spec"]["nodeName"], "one");
}

TEST_F(SchedulerTest, ALargeBacklogWritesNothingWhileNothingRelevantChanges) {
  AddNode("one", "cpu: 4, pods: 9", "zone: a");
  AddBoundPod("resident", "one", {"cpu: 1", "top", "app: web"});
  const PodParts kinds[] = {
      {.limits = "cpu: 4", .priority_class = "high"},
      {.spec = "nodeSelector: {zone: b}, "},
      {.spec = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
               "[{topologyKey: zone, labelSelector: {matchLabels: {app: web}}}]}}, "},
      {.limits = "cpu: 2",
       .labels = "scheduling.x-k8s.io/pod-group: g, "
                 "pod-group.scheduling.sigs.k8s.io/min-available: '2'"},
  };
  for (int i = 0; i < 2000; ++i) AddPod(fmt::format("waiting-{}", i), kinds[i % 4]);
  cluster_.Advance(1min);
  TakeTransactions();

  cluster_.Patch("nodes//one", "{status: {conditions: [{type: MemoryPressure, status: 'False'}]}}",
                 "status");
  cluster_.Patch("pods/default/resident", "{status: {phase: Running}}", "status");
  cluster_.Create("{kind: ConfigMap, metadata: {name: unrelated}}");
  const Revision quiet = cluster_.state().revision();
  cluster_.Advance(30min);
  EXPECT_EQ(cluster_.state().revision(), quiet);

  AddPod("fits", {"cpu: 1"});
  cluster_.core().RunControllers(4);
  EXPECT_EQ(cluster_.Get("pods/default/fits")["spec"]["nodeName"], "one");
}

TEST_F(SchedulerTest, APodThatShrinksMakesRoom) {
  AddNode("one", "cpu: 2, pods: 9");
  AddBoundPod("resident", "one", {"cpu: 2"});
  AddPod("waiting", {"cpu: 1"});
  EXPECT_EQ(NodeOf("waiting"), "");
  cluster_.Patch(
      "pods/default/resident",
      "{spec: {containers: [{name: c, resources: {requests: {cpu: 1}, limits: {cpu: 1}}}]}}",
      "resize");
  EXPECT_EQ(NodeOf("waiting"), "one");
}

TEST_F(SchedulerTest, HugeRequestsDoNotWrapAround) {
  AddNode("one", "cpu: 1, memory: 7Ei, pods: 9");
  for (const char* name : {"a", "b", "c"}) AddBoundPod(name, "one", {"memory: 6Ei"});
  AddPod("waiting", {"memory: 2Ei"});
  AddPod("greedy", {"cpu: 9e18"});
  for (const char* name : {"a", "b", "c"}) {
    EXPECT_THAT(WhyNot("waiting"), HasSubstr("1 Insufficient memory")) << name;
    RemovePod(name);
  }
  EXPECT_EQ(NodeOf("waiting"), "one");
  EXPECT_THAT(WhyNot("greedy"), HasSubstr("1 Insufficient cpu"));
}

TEST_F(SchedulerTest, APodWithAResourceClaimWaitsAndSaysWhy) {
  AddNode("one", "pods: 1");
  AddBoundPod("resident", "one", {.priority_class = "low"});
  AddPod("claimant", {.spec = "resourceClaims: [{name: gpu, resourceClaimName: gpu}], "});
  EXPECT_THAT(WhyNot("claimant"), HasSubstr("resource claim"));
  EXPECT_THAT(Terminating(), IsEmpty());
  RemovePod("resident");
  EXPECT_EQ(NodeOf("claimant"), "");
}

TEST_F(SchedulerTest, LeavesGatedPodsAndThoseOfOtherSchedulers) {
  AddNode("one", "pods: 9");
  AddPod("other", {.spec = "schedulerName: other, "});
  AddPod("gated", {.spec = "schedulingGates: [{name: g}], "});
  EXPECT_THAT(TakeTransactions(), IsEmpty());
  cluster_.Patch("pods/default/gated", "{spec: {schedulingGates: null}}");
  EXPECT_EQ(NodeOf("gated"), "one");
  SetSchedulerProfile(cluster_, "{schedulerName: other}");
  EXPECT_EQ(NodeOf("other"), "one");
}

TEST_F(SchedulerTest, AReplayFindsABindingThatTheRulesWouldNotMake) {
  AddNode("large", "cpu: 8, pods: 9");
  AddNode("small", "cpu: 2, pods: 9");
  AddPod("fair", {"cpu: 1"});
  cluster_.Settle();
  AddPod("forged", {"cpu: 1"});
  Request binding = RequestFor(Verb::kCreate, {.key = "pods/default/forged"});
  binding.subresource = binding.resource->FindSubresource("binding");
  binding.body = FromTree(binding.type(), Yaml("{metadata: {name: forged}, target: {name: small}}"))
                     .value()
                     .bytes;
  binding.actor = {std::string(kSchedulerName), true};
  cluster_.Write(binding);

  const ReplayCheck check = Replay(cluster_.core().TakeEvents());
  EXPECT_EQ(check.decisions, 2);
  ASSERT_EQ(check.mismatches, 1);
  EXPECT_EQ(check.first_mismatches[0].pod, "default/forged");
  EXPECT_EQ(check.first_mismatches[0].derived, "large");
}

}  // namespace
}  // namespace muster
