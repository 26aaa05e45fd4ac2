#include "controller/scheduler/decide/ceilings.h"

#include "manifest_maker.h"
#include "scheduler_fixture.h"
#include "store/write/foreign.h"

namespace muster {
namespace {

constexpr int kNodeCount = 150;

// As from a file, so that it may hold what the rules refuse.
ObjectPtr Imported(std::string_view kind, std::string_view metadata, std::string_view rest) {
  const Json manifest =
      Yaml(Concat("{apiVersion: v1, kind: ", kind, ", metadata: {", metadata, "}, ", rest, "}"));
  return ReadForeign({}, manifest, {.fills_defaults = true}).value();
}

ObjectPtr ImportedNode(std::string_view name, std::string_view amounts) {
  return Imported("Node", Concat("name: ", name),
                  Concat("status: {allocatable: {", amounts, "pods: 9}}"));
}

ObjectPtr ImportedPod(std::string_view name, std::string_view node, std::string_view amounts) {
  return Imported("Pod", Concat("namespace: default, name: ", name),
                  Concat("spec: {nodeName: '", node,
                         "', containers: [{name: c, resources: {requests: {", amounts, "}}}]}"));
}

// Each resource is absent or one of `sizes`.
std::string SomeAmounts(ManifestMaker& make, std::initializer_list<std::string_view> sizes) {
  std::string amounts;
  for (const char* resource : {"cpu", "memory", "x.io/a"}) {
    if (!make.OneIn(4)) amounts += Concat(resource, ": '", make.Pick(sizes), "', ");
  }
  return amounts;
}

std::string AnyProfile(ManifestMaker& make) {
  const auto weight = [&] { return make.Pick({"1", "3", "97", "100"}); };
  return Concat(
      "{plugins: {score: {",
      make.Pick({"", "enabled: [{name: NodeResourcesFit, weight: 1000000}]",
                 "disabled: [{name: NodeResourcesFit}]",
                 "disabled: [{name: NodeResourcesBalancedAllocation}]"}),
      "}}, pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: LeastAllocated, ",
      fmt::format("resources: [{{name: cpu, weight: {}}}, {{name: memory, weight: {}}}, "
                  "{{name: x.io/a, weight: {}}}]",
                  weight(), weight(), weight()),
      "}}}, {name: NodeResourcesBalancedAllocation, args: {resources: [{name: cpu}, ",
      make.Pick({"", "{name: memory}", "{name: memory}", "{name: memory}, {name: x.io/a}"}),
      "]}}]}");
}

void ExpectCeilingsToHold(const ResourceScoring& scoring, std::vector<int32_t> totals) {
  const std::vector<Merit> ceilings = Ceilings(scoring, totals);
  const Integers pod_counts = scoring.query.fleet.columns().pod_counts();
  for (size_t first = 0; first < totals.size(); first += kBlockSlots) {
    const Totals block = std::span(totals).subspan(first, kBlockSlots);
    ScoreResources(scoring, first, block);
    const Merit best = BestOf(block, pod_counts.subspan(first), first);
    const auto found = std::ranges::find(ceilings, first, &Merit::slot);
    const Merit ceiling = found != ceilings.end() ? *found : Merit();
    ASSERT_TRUE(best <= ceiling) << "slot " << best.slot() << " scores " << best.total
                                 << " under a ceiling of " << ceiling.total;
  }
}

// For whole blocks, and then for each node alone in its block.
void ExpectCeilingsToHold(const Query& query) {
  const ResourceScoring scoring(query);
  ASSERT_TRUE(HasCeilings(scoring));
  std::vector<int32_t> admitted(query.fleet.columns().size());
  Admit(admitted, query.eligibility().reasons, query.enforced);
  ExpectCeilingsToHold(scoring, admitted);
  for (size_t lane = 0; lane < kBlockSlots && !testing::Test::HasFailure(); ++lane) {
    std::vector<int32_t> alone(admitted.size(), kRejected);
    for (size_t slot = lane; slot < alone.size(); slot += kBlockSlots) alone[slot] = admitted[slot];
    ExpectCeilingsToHold(scoring, std::move(alone));
  }
}

TEST(CeilingsTest, NoNodeExceedsThatOfItsBlock) {
  ForEachSeed([](int seed) {
    ManifestMaker make(seed, kNodeCount);
    const auto requests = [&] {
      return SomeAmounts(make, {"-5", "0", "1", "1", "3", "7", "16777217", "1Ti", "6Ei"});
    };
    TestCluster cluster;
    SetSchedulerProfile(cluster, AnyProfile(make));
    Fleet fleet;
    for (const Event& event : cluster.core().TakeEvents()) fleet.Observe(event);
    std::vector<ObjectPtr> nodes;
    nodes.reserve(kNodeCount);
    for (int i = 0; i < kNodeCount; ++i) {
      nodes.push_back(ImportedNode(
          fmt::format("node-{}", i),
          SomeAmounts(make, {"-5", "0", "1", "10", "25", "100", "16777216", "4Ti", "7Ei"})));
      const ObjectPtr pod = ImportedPod(fmt::format("bound-{}", i), make.NodeName(), requests());
      for (const ObjectPtr& object : {nodes.back(), pod})
        fleet.Observe({.type = EventType::kAdded, .object = object});
    }
    for (int i = 0; i < 30; ++i) {
      const std::string amounts = requests();
      SCOPED_TRACE(amounts);
      const ClassifiedPod pod = fleet.Classify(ImportedPod("new", "", amounts));
      ExpectCeilingsToHold(Query(fleet, pod));
      fleet.Observe({.type = EventType::kDeleted, .object = nodes[5 * i]});
    }
  });
}

TEST(CeilingsTest, NegativeAmountsCountAsNone) {
  Fleet fleet;
  for (const ObjectPtr& object :
       {ImportedNode("one", "cpu: '-4', "), ImportedPod("bound", "one", "memory: '-5', ")})
    fleet.Observe({.type = EventType::kAdded, .object = object});
  EXPECT_EQ(fleet.Find("one")->Allocatable("cpu"), 0);
  EXPECT_EQ(fleet.Find("one")->Assumed("memory"), 0);
}

}  // namespace
}  // namespace muster
