#include "controller/plan/fit.h"
#include "controller/plan/node_template.h"
#include "controller/plan/scale_down.h"
#include "controller/plan/scale_up.h"
#include "store/base/text.h"
#include "support.h"

namespace muster {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

constexpr std::string_view kOwned =
    "ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: r, uid: u, controller: "
    "true}], ";
constexpr std::string_view kOnePerHost =
    "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: "
    "kubernetes.io/hostname, labelSelector: {matchLabels: {app: a}}}]}}, ";
constexpr std::string_view kPort = "ports: [{containerPort: 1, hostPort: 5555}], ";

std::string SpecOf(std::string_view requests, std::string_view spec = "",
                   std::string_view container = "") {
  return Concat(
      "{", spec,
      "tolerations: [{key: node.kubernetes.io/not-ready, operator: Exists}], containers: [{",
      container, "name: c, image: x, resources: {requests: {", requests, "}}}]}");
}

std::string Workload(std::string_view kind, int replicas, std::string_view spec) {
  return fmt::format(
      "{{apiVersion: apps/v1, kind: {}, metadata: {{name: w}}, spec: {{{}selector: {{matchLabels: "
      "{{app: a}}}}, "
      "template: {{metadata: {{labels: {{app: a}}}}, spec: {}}}}}}}",
      kind, replicas > 0 ? fmt::format("replicas: {}, ", replicas) : "", spec);
}

class PlanTest : public testing::Test {
 protected:
  void AddNode(std::string_view name, std::string_view capacity = "cpu: 4",
               std::string_view labels = "") {
    cluster_.Create(Concat("{kind: Node, metadata: {name: ", name, ", labels: {", labels,
                           "kubernetes.io/hostname: ", name, "}}, status: {capacity: {pods: 10, ",
                           capacity, "}}}"));
  }

  void AddPod(std::string_view name, std::string_view node, std::string_view requests = "cpu: 1",
              std::string_view metadata = kOwned, std::string_view spec = "") {
    cluster_.Create(Concat("{kind: Pod, metadata: {", metadata, "labels: {app: a}, name: ", name,
                           "}, spec: ", SpecOf(requests, Concat(spec, "nodeName: '", node, "', ")),
                           "}"));
  }

  ScaleUp Up(std::string_view capacity, const std::vector<std::string>& manifests,
             Estimator estimator = Estimator::kBest) {
    Site site(cluster_.state());
    const auto pods = PodsToPlace(site, Apply(site, manifests)).value();
    const ObjectPtr model =
        ReadNodeTemplate(
            Yaml(Concat("{kind: Node, status: {capacity: {pods: 10, ", capacity, "}}}")))
            .value();
    return PlanScaleUp(site, pods, model, estimator);
  }

  ScaleDown Down(double threshold = 0.5) {
    Site site(cluster_.state());
    return PlanScaleDown(site, threshold, cluster_.core().now().wall);
  }

  Fit FitOf(const std::string& manifest) {
    Site site(cluster_.state());
    return PlanFit(site, Apply(site, {manifest})).value();
  }

  static std::vector<PlannedWorkload> Apply(Site& site, const std::vector<std::string>& manifests) {
    std::vector<Json> trees(manifests.size());
    std::ranges::transform(manifests, trees.begin(), Yaml);
    return ApplyToSite(site, std::move(trees), "default").value();
  }

  TestCluster cluster_;
};

TEST_F(PlanTest, TheEstimatorsGiveTheKnownAnswers) {
  using enum Estimator;
  const struct {
    Estimator estimator;
    int pods;
    std::string_view requests, container, capacity;
    int64_t packed, nodes;
  } cases[] = {
      {kBasic, 5, "cpu: 500m, memory: 1000Mi", "", "cpu: 1500m, memory: 2000Mi", 3, 3},
      {kBasic, 5, "cpu: 500m, memory: 1000Mi", kPort, "cpu: 1500m, memory: 2000Mi", 5, 5},
      {kBasic, 10, "cpu: 350m", "", "cpu: 1", 4, 5},
      {kFirstFitDecreasing, 10, "cpu: 350m, memory: 1000Mi", "", "cpu: 1, memory: 2000Mi", 5, 5},
      {kFirstFitDecreasing, 8, "cpu: 200m, memory: 1000Mi", kPort, "cpu: 1, memory: 5000Mi", 8, 8},
      {kBest, 21, "", "", "cpu: 1", 3, 3},
  };
  for (const auto& c : cases) {
    const ScaleUp plan =
        Up(c.capacity, {Workload("Deployment", c.pods, SpecOf(c.requests, "", c.container))},
           c.estimator);
    EXPECT_EQ(plan.packed, c.packed) << c.requests << c.container;
    EXPECT_EQ(plan.lower_bound, c.packed) << c.requests << c.container;
    EXPECT_EQ(plan.nodes, c.nodes) << c.requests << c.container;
  }
}

TEST_F(PlanTest, BestPacksWhatFirstFitCannot) {
  // 5+3+2 and 4+3+3 fill a node each, but first fit puts 5 with 4.
  int number = 0;
  for (const char* cpu : {"5", "4", "3", "3", "3", "2"})
    AddPod(fmt::format("p{}", ++number), "", Concat("cpu: ", cpu));
  EXPECT_EQ(Up("cpu: 10", {}, Estimator::kFirstFitDecreasing).packed, 3);
  EXPECT_EQ(Up("cpu: 10", {}).packed, 2);
}

TEST_F(PlanTest, NewNodesCarryTheDaemonSetsThatSelectThem) {
  const std::string web = Workload("Deployment", 6, SpecOf("cpu: 1"));
  EXPECT_EQ(Up("cpu: 3", {web}).nodes, 2);
  EXPECT_EQ(
      Up("cpu: 3", {web, Workload("DaemonSet", 0, SpecOf("cpu: 1", "nodeSelector: {a: b}, "))})
          .nodes,
      2);
  cluster_.Create(Workload("DaemonSet", 0, SpecOf("cpu: 1")));
  EXPECT_EQ(Up("cpu: 3", {web}).nodes, 3);
}

TEST_F(PlanTest, PodsThatNoSuchNodeTakesAreListed) {
  AddNode("old", "cpu: 1");
  AddPod("fits", "", "cpu: 1");
  AddPod("huge", "", "cpu: 4200m");
  AddPod("picky", "", "cpu: 1", kOwned, "nodeSelector: {disk: ssd}, ");
  AddPod("plain", "", "cpu: 2");
  const ScaleUp plan = Up("cpu: 4", {});
  EXPECT_EQ(std::tuple(plan.nodes, plan.packed, plan.fit_already), std::tuple(1, 1, 1));
  ASSERT_EQ(plan.unplaceable.size(), 2);
  EXPECT_EQ(plan.unplaceable[0].pod, "default/huge");
  EXPECT_EQ(plan.unplaceable[0].reason, "a new node lacks 200m cpu");
  EXPECT_EQ(plan.unplaceable[1].reason, "a new node lacks the label disk=ssd");
}

TEST_F(PlanTest, AntiAffinityRaisesTheBound) {
  const ScaleUp plan = Up("cpu: 64", {Workload("StatefulSet", 7, SpecOf("cpu: 1", kOnePerHost))});
  EXPECT_EQ(std::tuple(plan.lower_bound, plan.packed, plan.nodes), std::tuple(7, 7, 7));
}

TEST_F(PlanTest, AnEmptyClusterAndEmptyNodesHaveAnswers) {
  EXPECT_EQ(Up("cpu: 1", {}).nodes, 0);
  EXPECT_THAT(Down().remove, IsEmpty());
  EXPECT_EQ(FitOf(Workload("Deployment", 1, SpecOf("cpu: 1"))).limit, "nodes");
  EXPECT_THAT(ReadNodeTemplate(Yaml("{kind: Node}")).status().ToString(),
              HasSubstr("no resources"));
  cluster_.Create("{kind: Node, metadata: {name: blank}}");
  EXPECT_THAT(Down().remove, ElementsAre("blank"));
  EXPECT_EQ(FitOf(Workload("Deployment", 1, SpecOf("cpu: 1"))).copies, 0);
}

TEST_F(PlanTest, NodesGoOnlyIfThereIsRoomForAllTheirPodsTogether) {
  for (const char* name : {"a", "b", "c"}) AddNode(name);
  for (const char* name : {"a", "b", "c"}) AddPod(name, name, "cpu: 2");
  const ScaleDown plan = Down();
  EXPECT_THAT(plan.remove, ElementsAre("a"));
  ASSERT_EQ(plan.moves.size(), 1);
  EXPECT_EQ(plan.moves[0].to, "b");
  EXPECT_THAT(plan.blocked.at(0).reason, HasSubstr("lack cpu"));
  EXPECT_THAT(Down(0.49).blocked.at(0).reason, HasSubstr("50% reserved"));
}

TEST_F(PlanTest, ABudgetHoldsAcrossTheWholePlan) {
  for (const char* name : {"a", "b", "c", "d"}) AddNode(name);
  for (const char* name : {"a", "b", "c", "d"}) AddPod(name, name);
  EXPECT_EQ(Down().remove.size(), 3);
  cluster_.Create(
      "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: b}, spec: {selector: "
      "{}}}");
  EXPECT_THAT(Down().blocked.at(0).reason, HasSubstr("has no status yet"));
  cluster_.Patch("poddisruptionbudgets.policy/default/b", "{status: {disruptionsAllowed: 2}}",
                 "status");
  EXPECT_THAT(Down().remove, UnorderedElementsAre("a", "b"));
}

TEST_F(PlanTest, TheFirstRuleThatMatchesAPodDecides) {
  const auto annotated = [](std::string_view suffix, std::string_view value,
                            std::string_view rest = kOwned) {
    return Concat(rest, "annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict", suffix,
                  ": '", value, "'}, ");
  };
  constexpr std::string_view kScratch = "volumes: [{name: v, emptyDir: {}}], ";
  const struct {
    std::string metadata;
    std::string_view spec, objection;
  } cases[] = {
      {std::string(kOwned), "", ""},
      {"", "", "no controller"},
      {annotated("", "true", ""), kScratch, ""},
      {annotated("", "false"), "", "not safe to evict"},
      {annotated("", "on-completion"), "", "left to finish"},
      {std::string(kOwned), kScratch, "local storage"},
      {std::string(kOwned), "volumes: [{name: v, emptyDir: {medium: Memory}}], ", ""},
      {annotated("-local-volumes", "u, v"), kScratch, ""},
      {std::string(kOwned), "nodeSelector: {kubernetes.io/hostname: a}, ", "would fit nowhere"},
      {"ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: d, uid: u, controller: "
       "true}], ",
       kScratch, ""},
  };
  AddNode("a");
  AddNode("full");
  AddPod("ballast", "full", "cpu: 3");
  for (const auto& c : cases) {
    AddPod("p", "a", "cpu: 1", c.metadata, c.spec);
    const ScaleDown plan = Down();
    EXPECT_EQ(plan.remove.empty(), !c.objection.empty()) << c.metadata << c.spec;
    EXPECT_THAT(plan.blocked.at(0).reason, HasSubstr(std::string(c.objection)));
    cluster_.Delete("pods/default/p");
  }
}

TEST_F(PlanTest, AGpuNodeIsReservedByItsGpusAlone) {
  AddNode("gpu", "cpu: 4, nvidia.com/gpu: 2");
  AddNode("other", "cpu: 8");
  AddPod("p", "gpu", "cpu: 4");
  EXPECT_EQ(Down().reservations.at(0).overall(), 0);
}

TEST_F(PlanTest, ALossIsSurvivedOnlyIfEveryPodHasAPlace) {
  for (const char* name : {"a", "b", "c"}) AddNode(name);
  for (const char* name : {"a", "b"}) AddPod(name, name, "cpu: 1", "", kOnePerHost);
  Site site(cluster_.state());
  const std::vector<ObjectPtr> nodes = cluster_.state().List("nodes/");
  const ScaleDown one = PlanLoss(site, {nodes[0]}, {});
  EXPECT_THAT(one.remove, ElementsAre("a"));
  EXPECT_THAT(one.warnings, ElementsAre(HasSubstr("no controller")));
  const ScaleDown two = PlanLoss(site, {nodes[0], nodes[1]}, {});
  EXPECT_THAT(two.remove, IsEmpty());
  EXPECT_THAT(two.moves.back().why_not, HasSubstr("anti-affinity"));
}

TEST_F(PlanTest, FitSaysWhatRunsOutFirst) {
  AddNode("a", "cpu: 4, memory: 3Gi");
  AddNode("b", "cpu: 4, memory: 3Gi");
  const auto fit = [&](std::string_view requests, std::string_view spec = "") {
    const Fit found = FitOf(Workload("Deployment", 3, SpecOf(requests, spec)));
    return std::pair(found.copies, found.limit);
  };
  EXPECT_EQ(fit("cpu: 1, memory: 1Gi"), std::pair(int64_t{6}, std::string("memory")));
  EXPECT_EQ(fit("cpu: 1m"), std::pair(int64_t{20}, std::string("pods")));
  EXPECT_THAT(fit("", kOnePerHost), testing::Pair(2, HasSubstr("anti-affinity")));
  cluster_.Create(
      "{kind: LimitRange, metadata: {name: l}, spec: {limits: [{type: Container, defaultRequest: "
      "{cpu: 2}}]}}");
  EXPECT_EQ(fit(""), std::pair(int64_t{4}, std::string("cpu")));
}

}  // namespace
}  // namespace muster
