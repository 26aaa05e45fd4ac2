#include "controller/scheduler/scheduler.h"

#include <cmath>
#include <map>

#include "controller/replay/check.h"
#include "store/base/text.h"
#include "store/state/index.h"
#include "support.h"

namespace muster {
namespace {

using testing::HasSubstr;

std::string NodeManifest(std::string_view name, std::string_view capacity,
                         std::string_view labels = "") {
  return Concat("{kind: Node, metadata: {name: ", name, ", labels: {", labels,
                "}}, status: {capacity: {", capacity, "}}}");
}

// Every pod tolerates the taint of a new node.
std::string PodManifest(std::string_view name, std::string_view limits, std::string_view spec = "",
                        std::string_view container = "") {
  return Concat("{kind: Pod, metadata: {name: ", name, "}, spec: {", spec,
                "tolerations: [{key: node.kubernetes.io/not-ready, operator: Exists}], ",
                "containers: [{", container, "name: c, image: x, resources: {limits: {", limits,
                "}}}]}}");
}

class SchedulerTest : public testing::Test {
 protected:
  std::string NodeOf(std::string_view pod) { return Settled(pod)["spec"]["nodeName"].text(); }
  std::string WhyNot(std::string_view pod) {
    return Settled(pod)["status"]["conditions"].items().at(0)["message"].text();
  }

  Json Settled(std::string_view pod) {
    cluster_.Settle();
    return cluster_.Get(Concat("pods/default/", pod));
  }

  TestCluster cluster_{{"scheduler"}};
};

TEST_F(SchedulerTest, BindsByPriorityAndThenAge) {
  cluster_.Create(
      "{kind: PriorityClass, apiVersion: scheduling.k8s.io/v1, metadata: {name: urgent}, value: "
      "1}");
  cluster_.Create(PodManifest("z-oldest", ""));
  cluster_.Create(PodManifest("a-younger", ""));
  cluster_.Create(PodManifest("urgent", "", "priorityClassName: urgent, "));
  EXPECT_EQ(WhyNot("urgent"), "no nodes available to schedule pods");
  cluster_.Create(NodeManifest("one", "pods: 2"));
  EXPECT_EQ(NodeOf("urgent"), "one");
  EXPECT_EQ(NodeOf("z-oldest"), "one");
  EXPECT_THAT(WhyNot("a-younger"),
              testing::StartsWith("0/1 nodes are available: 1 Too many pods."));
}

TEST_F(SchedulerTest, AWaitingPodCostsNothingUntilAChangeCouldHelp) {
  cluster_.Create(NodeManifest("one", "cpu: 1, pods: 9"));
  cluster_.Create(PodManifest("first", "cpu: 1"));
  cluster_.Create(PodManifest("second", "cpu: 1"));
  EXPECT_THAT(WhyNot("second"),
              testing::StartsWith("0/1 nodes are available: 1 Insufficient cpu."));
  EXPECT_EQ(cluster_.List("events/default/second.").at(0)["reason"], "FailedScheduling");

  cluster_.Patch("nodes//one", "{status: {conditions: [{type: MemoryPressure, status: 'False'}]}}",
                 "status");
  const Revision quiet = cluster_.state().revision();
  cluster_.Advance(30min);
  EXPECT_EQ(cluster_.state().revision(), quiet);

  cluster_.Create(NodeManifest("tiny", "cpu: 100m, pods: 9"));
  cluster_.Advance(1s);
  EXPECT_THAT(WhyNot("second"),
              testing::StartsWith("0/2 nodes are available: 2 Insufficient cpu."));
  cluster_.Patch("pods/default/first", "{status: {phase: Succeeded}}", "status");
  EXPECT_EQ(NodeOf("second"), "one");
}

TEST_F(SchedulerTest, APodWaitsForWhatCannotBeChecked) {
  cluster_.Create(NodeManifest("one", "pods: 9"));
  cluster_.Create(
      PodManifest("claim", "", "volumes: [{name: v, persistentVolumeClaim: {claimName: c}}], "));
  cluster_.Create(PodManifest("other", "", "schedulerName: other, "));
  cluster_.Create(PodManifest("gated", "", "schedulingGates: [{name: g}], "));
  EXPECT_THAT(WhyNot("claim"), HasSubstr("persistentvolumeclaim \"c\" not found"));
  EXPECT_EQ(NodeOf("other") + NodeOf("gated"), "");
  cluster_.Patch("pods/default/gated", "{spec: {schedulingGates: null}}");
  EXPECT_EQ(NodeOf("gated"), "one");
}

TEST_F(SchedulerTest, AReplayFindsABindingThatTheRulesWouldNotMake) {
  cluster_.Create(NodeManifest("large", "cpu: 8, pods: 9"));
  cluster_.Create(NodeManifest("small", "cpu: 2, pods: 9"));
  cluster_.Create(PodManifest("fair", "cpu: 1"));
  cluster_.Settle();
  cluster_.Create(PodManifest("forged", "cpu: 1"));
  Request binding = RequestFor(Verb::kCreate, {.key = "pods/default/forged"});
  binding.subresource = binding.resource->FindSubresource("binding");
  binding.body = FromTree(binding.type(), Yaml("{metadata: {name: forged}, target: {name: small}}"))
                     .value()
                     .bytes;
  binding.actor = {std::string(kSchedulerName), true};
  cluster_.Write(binding);

  const ScratchFolder folder;
  const auto log = Log::Open(folder.path()).value();
  ASSERT_EQ(log->Append(cluster_.core().TakeEvents()), absl::OkStatus());
  const ReplayCheck check = CheckReplay(*log, kNewestRevision).value();
  EXPECT_EQ(check.decisions, 2);
  ASSERT_EQ(check.mismatches, 1);
  EXPECT_EQ(check.first_mismatches[0].pod, "default/forged");
  EXPECT_EQ(check.first_mismatches[0].derived, "large");
}

// A plain scheduler with no cache, over a model that shares no code with the real one.
struct Reference {
  static constexpr size_t kResources =
      16;  // Cpu, memory, and more than the ranker has columns for.
  using Amounts = std::array<int64_t, kResources>;

  struct Node {
    Amounts has{};
    int64_t most_pods = 0, created = 0;
    uint64_t zone = 0;
    bool is_cordoned = false;
  };
  struct Pod {
    Amounts needs{};
    uint64_t zone = 0, port = 0;  // 0 for none.
    std::string node;
  };

  // Returns the node's rank, lowest best, or nothing if the pod does not fit.
  std::optional<std::tuple<int64_t, int64_t, int64_t, std::string>> Rank(
      const Pod& pod, const std::string& name) const {
    const Node& node = nodes.at(name);
    Amounts used = pod.needs;
    const auto assumed = [](const Pod& of, size_t i) {
      return of.needs.at(i) > 0 ? of.needs.at(i) : i == 0 ? 100 : 200 << 20;
    };
    std::array scored = {assumed(pod, 0), assumed(pod, 1)};
    int64_t count = 0;
    for (const auto& [other_name, other] : pods) {
      if (other.node != name) continue;
      if (pod.port != 0 && pod.port == other.port) return std::nullopt;
      ++count;
      for (size_t i = 0; i < kResources; ++i) used.at(i) += other.needs.at(i);
      for (size_t i = 0; i < 2; ++i) scored.at(i) += assumed(other, i);
    }
    if (node.is_cordoned || count >= node.most_pods || (pod.zone != 0 && pod.zone != node.zone))
      return std::nullopt;
    for (size_t i = 0; i < kResources; ++i) {
      if (pod.needs.at(i) > 0 && used.at(i) > node.has.at(i)) return std::nullopt;
    }
    int64_t free = 0;
    std::vector<double> fractions;
    for (size_t i = 0; i < 2; ++i) {
      if (node.has.at(i) == 0) continue;
      free += std::max<int64_t>(node.has.at(i) - scored.at(i), 0) * 100 / node.has.at(i);
      fractions.push_back(
          std::min(static_cast<double>(used.at(i)) / static_cast<double>(node.has.at(i)), 1.0));
    }
    int64_t score = fractions.empty() ? 0 : free / std::ssize(fractions);
    if (pod.needs[0] + pod.needs[1] > 0)
      score += fractions.size() < 2
                   ? 100
                   : static_cast<int64_t>((1 - std::abs(fractions[0] - fractions[1]) / 2) * 100);
    return std::tuple(-score, count, node.created, name);
  }

  std::string Choose(const Pod& pod) const {
    decltype(Rank(pod, "")) best;
    for (const auto& [name, node] : nodes) {
      if (const auto rank = Rank(pod, name); rank && (!best || rank < best)) best = rank;
    }
    return best ? std::get<std::string>(*best) : "";
  }

  static std::string Spell(const Amounts& amounts) {
    std::string text;
    for (size_t i = 0; i < kResources; ++i) {
      if (amounts.at(i) > 0)
        text += fmt::format("{}: {}{}, ",
                            i == 0   ? "cpu"
                            : i == 1 ? "memory"
                                     : fmt::format("x.io/r{}", i),
                            amounts.at(i), i == 0 ? "m" : "");
    }
    return text;
  }

  std::map<std::string, Node> nodes;
  std::map<std::string, Pod> pods;
};

// Makes the same random changes to a cluster and to the reference.
class Churn {
 public:
  explicit Churn(int seed) : random_(seed) {}

  void AddNode() {
    Reference::Node node{.most_pods = Draw(1, 6),
                         .created = cluster_.core().now().uptime / 1s,
                         .zone = 1 + random_.Below(3)};
    node.has = {Draw(0, 4) * 1000, Draw(0, 4) * 1'000'000'007};
    node.has.at(2 + random_.Below(Reference::kResources - 2)) = 2;
    const std::string name = fmt::format("node-{}", random_.Below(300));
    if (!model_.nodes.emplace(name, node).second) return;
    cluster_.Create(
        NodeManifest(name, fmt::format("{}pods: {}", Reference::Spell(node.has), node.most_pods),
                     fmt::format("zone: z{}", node.zone)));
  }

  void AddPod() {
    Reference::Pod pod{.needs = {Draw(0, 3) * 700, Draw(0, 3) * 600'000'001},
                       .zone = random_.Below(8) / 3,
                       .port = random_.Below(8) / 6};
    if (random_.Below(3) == 0) pod.needs.at(2 + random_.Below(Reference::kResources - 2)) = 1;
    const std::string name = fmt::format("pod-{}", cluster_.state().revision());
    model_.pods[name] = pod;
    cluster_.Create(
        PodManifest(name, Reference::Spell(pod.needs),
                    pod.zone != 0 ? fmt::format("nodeSelector: {{zone: z{}}}, ", pod.zone) : "",
                    pod.port != 0 ? "ports: [{containerPort: 1, hostPort: 1}], " : ""));
  }

  void RemoveNode() {
    if (model_.nodes.empty()) return;
    cluster_.Delete("nodes//" + model_.nodes.extract(Any(model_.nodes)).key());
  }

  void Change() {
    const uint64_t choice = random_.Below(20);
    if (choice < 11) return AddPod();
    if (choice < 13) return AddNode();
    if (choice < 15) return RemoveNode();
    if (choice < 17 && !model_.nodes.empty()) {
      auto& [name, node] = *Any(model_.nodes);
      node.is_cordoned = !node.is_cordoned;
      cluster_.Patch("nodes//" + name,
                     fmt::format("{{spec: {{unschedulable: {}}}}}", node.is_cordoned));
    } else if (!model_.pods.empty()) {
      cluster_.Delete("pods/default/" + model_.pods.extract(Any(model_.pods)).key());
    }
  }

  // Each binding must be the reference's, and no pod that is left may fit anywhere.
  void Check() {
    cluster_.Advance(300ms);
    for (const Event& event : cluster_.core().TakeEvents()) {
      if (!event.actor.IsController(kSchedulerName) || !event.object->Is(kPods) ||
          NodeOfPod(event.object->bytes).empty())
        continue;
      Reference::Pod& pod = model_.pods.at(std::string(event.object->name()));
      ASSERT_EQ(NodeOfPod(event.object->bytes), model_.Choose(pod)) << event.object->key;
      pod.node = NodeOfPod(event.object->bytes);
      ++bindings_;
    }
    for (const auto& [name, pod] : model_.pods) {
      ASSERT_TRUE(!pod.node.empty() || model_.Choose(pod).empty()) << name;
    }
  }

  int bindings() const { return bindings_; }

 private:
  int64_t Draw(int64_t least, uint64_t most) {
    return least + static_cast<int64_t>(random_.Below(most - least + 1));
  }

  template <typename Map>
  typename Map::iterator Any(Map& map) {
    return std::next(map.begin(), static_cast<ptrdiff_t>(random_.Below(map.size())));
  }

  Random random_;
  TestCluster cluster_{{"scheduler"}};
  Reference model_;
  int bindings_ = 0;
};

TEST(SchedulerPropertyTest, AgreesWithAPlainSchedulerUnderChurn) {
  for (int seed = 0; seed < kSeeds && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Churn churn(seed);
    for (int i = 0; i < 10 + 15 * seed; ++i) churn.AddNode();
    for (int round = 0; round < 60 && !HasFailure(); ++round) {
      for (int i = 0; i < 5; ++i) churn.Change();
      // Enough to empty whole blocks, and to have the rest packed again.
      for (int i = 0; round == 40 && i < 8 * seed; ++i) churn.RemoveNode();
      churn.Check();
    }
    EXPECT_GT(churn.bindings(), 10);
  }
}

}  // namespace
}  // namespace muster
