#include "scheduler_fixture.h"
#include "store/codec/from_json.h"
#include "store/state/index.h"

namespace muster {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsSupersetOf;

std::string GangLabels(std::string_view group, uint64_t minimum,
                       std::string_view label = kGroupLabel) {
  return fmt::format("{}: {}, {}: '{}'", label, group, kMinimumLabel, minimum);
}

class GangTest : public SchedulerFixture {
 protected:
  // Named "a-0", "a-1" and so on.
  void AddPods(std::string_view prefix, int count, const PodParts& parts) {
    for (int i = 0; i < count; ++i) AddPod(fmt::format("{}-{}", prefix, i), parts);
  }

  int64_t Bound(std::string_view prefix) {
    cluster_.Advance(3s);
    return std::ranges::count_if(
        cluster_.state().List(Concat("pods/default/", prefix)),
        [](const ObjectPtr& pod) { return !NodeOfPod(pod->bytes).empty(); });
  }

  void DefinePodGroups() {
    cluster_.Create(R"({kind: CustomResourceDefinition, apiVersion: apiextensions.k8s.io/v1,
        metadata: {name: podgroups.scheduling.x-k8s.io},
        spec: {group: scheduling.x-k8s.io, scope: Namespaced,
          names: {plural: podgroups, kind: PodGroup},
          versions: [{name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema:
            {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}})");
    cluster_.Patch(
        "customresourcedefinitions.apiextensions.k8s.io//podgroups.scheduling.x-k8s.io",
        "{status: {conditions: [{type: Established, status: 'True'}], acceptedNames: "
        "{plural: podgroups, singular: podgroup, kind: PodGroup, listKind: PodGroupList}}}",
        "status");
  }

  void WritePodGroup(Verb verb, std::string_view name, int minimum) {
    const ResourcePtr groups =
        FindKind(cluster_.state(), "scheduling.x-k8s.io/v1alpha1", "PodGroup");
    ASSERT_NE(groups, nullptr);
    const Json group = Yaml(fmt::format(
        "{{apiVersion: scheduling.x-k8s.io/v1alpha1, kind: PodGroup, metadata: {{name: {}}}, "
        "spec: {{minMember: {}}}}}",
        name, minimum));
    cluster_.Write({.verb = verb,
                    .resource = groups,
                    .namespace_name = "default",
                    .name = std::string(verb == Verb::kCreate ? "" : name),
                    .body = FromTree(*groups->type, group).value().bytes,
                    .patch = group});
  }
};

TEST_F(GangTest, IsBoundInOneTransactionOnceItIsComplete) {
  AddNode("one", "pods: 99");
  int round = 0;
  for (const char* label :
       {"scheduling.x-k8s.io/pod-group", "pod-group.scheduling.sigs.k8s.io/name",
        "pod-group.scheduling.sigs.k8s.io"}) {
    SCOPED_TRACE(label);
    const std::string group = fmt::format("g{}", ++round);
    const PodParts member = {.labels = GangLabels(group, 3, label)};
    AddPods(group, 2, member);
    EXPECT_EQ(Bound(group), 0);
    EXPECT_THAT(WhyNot(group + "-0"), HasSubstr(group));
    AddPod(group + "-2", member);
    EXPECT_THAT(TakeTransactions(),
                Contains(IsSupersetOf({group + "-0", group + "-1", group + "-2"})));
    EXPECT_EQ(Bound(group), 3);
  }
}

TEST_F(GangTest, HoldsNothingWhileItWaits) {
  AddNode("one", "cpu: 2, pods: 9");
  AddPods("gang", 3, {"cpu: 1", "high", GangLabels("g", 3)});
  EXPECT_EQ(Bound("gang"), 0);
  EXPECT_EQ(NomineeOf("gang-0"), "");
  EXPECT_NE(WhyNot("gang-0"), "");
  AddPod("loner", {"cpu: 2", "low"});
  EXPECT_EQ(NodeOf("loner"), "one");
  EXPECT_THAT(Terminating(), IsEmpty());
  AddNode("two", "cpu: 3, pods: 9");
  EXPECT_EQ(Bound("gang"), 3);
  EXPECT_EQ(Replay(cluster_.core().TakeEvents()).mismatches, 0);
}

TEST_F(GangTest, TwoGangsDoNotSplitTheRoom) {
  AddNode("one", "pods: 4");
  for (int i = 0; i < 3; ++i) {
    for (const char* group : {"a", "b"}) {
      AddPod(fmt::format("{}-{}", group, i), {.labels = GangLabels(group, 3)});
      cluster_.Settle();
    }
  }
  EXPECT_EQ(Bound("a"), 3);
  EXPECT_EQ(Bound("b"), 0);
  for (const char* pod : {"a-0", "a-1"})
    cluster_.Patch(Concat("pods/default/", pod), "{status: {phase: Succeeded}}", "status");
  EXPECT_EQ(Bound("b"), 3);
}

TEST_F(GangTest, BoundMembersCountAndExtraOnesGoSingly) {
  AddNode("one", "pods: 4");
  const PodParts member = {.labels = GangLabels("g", 3)};
  AddBoundPod("old-0", "one", member);
  AddPod("new-0", member);
  EXPECT_EQ(Bound("new"), 0);
  AddBoundPod("old-1", "one", member);
  EXPECT_EQ(Bound("new"), 1);
  AddPods("extra", 2, member);
  EXPECT_EQ(Bound("extra"), 1);
}

TEST_F(GangTest, AMemberThatFitsNowhereDoesNotHoldBackEnoughOthers) {
  AddNode("one", "cpu: 2, pods: 9");
  AddPod("huge", {.limits = "cpu: 9", .labels = GangLabels("g", 2)});
  AddPods("small", 2, {.limits = "cpu: 1", .labels = GangLabels("g", 2)});
  EXPECT_EQ(Bound("small"), 2);
  EXPECT_THAT(WhyNot("huge"), HasSubstr("Insufficient cpu"));
}

TEST_F(GangTest, MembersSeeEachOther) {
  const PodParts member = {
      .labels = GangLabels("g", 3),
      .spec = Concat("affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
                     "[{topologyKey: zone, labelSelector: {matchLabels: {",
                     kGroupLabel, ": g}}}]}}, ")};
  AddNode("one", "pods: 9", "zone: a");
  AddNode("two", "pods: 9", "zone: b");
  AddNode("three", "pods: 9", "zone: b");
  AddPods("gang", 3, member);
  EXPECT_EQ(Bound("gang"), 0);
  cluster_.Patch("nodes//three", "{metadata: {labels: {zone: c}}}");
  EXPECT_EQ(Bound("gang"), 3);
}

TEST_F(GangTest, GroupsOfOneNameInTwoNamespacesAreApart) {
  cluster_.Create("{kind: Namespace, metadata: {name: other}}");
  cluster_.Create("{kind: ServiceAccount, metadata: {name: default, namespace: other}}");
  AddNode("one", "pods: 9");
  Json stranger = Yaml(PodManifest("gang-1", {.labels = GangLabels("g", 2)}));
  stranger.Slot("metadata").Slot("namespace") = "other";
  cluster_.Write(Creation(stranger));
  AddPod("gang-0", {.labels = GangLabels("g", 2)});
  EXPECT_EQ(Bound("gang"), 0);
}

TEST_F(GangTest, TakesItsMinimumFromTheLabelOrElseThePodGroup) {
  AddNode("one", "pods: 9");
  AddPods("plain", 2, {.labels = Concat(kGroupLabel, ": plain")});
  EXPECT_THAT(WhyNot("plain-0"), HasSubstr("PodGroup"));
  DefinePodGroups();
  WritePodGroup(Verb::kCreate, "plain", 3);
  EXPECT_EQ(Bound("plain"), 0);
  WritePodGroup(Verb::kPatch, "plain", 2);
  EXPECT_EQ(Bound("plain"), 2);

  WritePodGroup(Verb::kCreate, "labelled", 5);
  AddPods("labelled", 2, {.labels = GangLabels("labelled", 2)});
  EXPECT_EQ(Bound("labelled"), 2);
  EXPECT_EQ(Replay(cluster_.core().TakeEvents()).mismatches, 0);
}

TEST_F(GangTest, PreemptsOnlyIfTheWholeMinimumThenFits) {
  for (const std::string node : {"one", "two"}) {
    AddNode(node, "pods: 1");
    AddBoundPod("on-" + node, node, {.priority_class = "low"});
  }
  AddPods("gang", 3, {.priority_class = "high", .labels = GangLabels("g", 3)});
  EXPECT_THAT(Terminating(), IsEmpty());
  AddNode("three", "pods: 1");
  EXPECT_THAT(Terminating(), ElementsAre("on-one", "on-two"));

  RemovePod("on-one");
  AddPod("intruder");
  EXPECT_EQ(Bound("gang"), 0);
  EXPECT_EQ(NodeOf("intruder"), "") << "it would undo what the victims were evicted for";
  RemovePod("on-two");
  EXPECT_EQ(Bound("gang"), 3);
  EXPECT_EQ(Replay(cluster_.core().TakeEvents()).mismatches, 0);
}

TEST_F(GangTest, ItsOwnNominationsDoNotUpsetItsPlan) {
  AddNode("one", "cpu: 3, pods: 9");
  for (const std::string name : {"leaving-a", "leaving-b"}) {
    AddBoundPod(name, "one", {"cpu: 1"});
    cluster_.Write(DeleteRequest(*cluster_.state().Find("pods/default/" + name)));
  }
  AddPod("gang-large", {"cpu: 2", "high", GangLabels("g", 2)});
  AddPod("gang-small", {"cpu: 1", "low", GangLabels("g", 2)});
  cluster_.core().RunControllers(100);
  ASSERT_GT(cluster_.core().NextStep(), cluster_.core().now().uptime) << "the scheduler spins";
  EXPECT_EQ(NomineeOf("gang-large"), "one");
  EXPECT_EQ(NomineeOf("gang-small"), "one");
  RemovePod("leaving-a");
  RemovePod("leaving-b");
  EXPECT_EQ(Bound("gang"), 2);
}

}  // namespace
}  // namespace muster
