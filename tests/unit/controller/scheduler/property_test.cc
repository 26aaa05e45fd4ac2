#include <regex>

#include "churn.h"
#include "reference/decision.h"
#include "scheduler_fixture.h"

namespace muster {
namespace {

using reference::ConditionOf;
using reference::Decision;

// A reason without a count stands for every node.
std::map<std::string, int> ReasonsIn(const std::string& message) {
  static const std::regex kWhole(R"(^0/(\d+) nodes are available: (.*?)\.( |$))");
  std::map<std::string, int> reasons;
  std::smatch parts;
  if (!std::regex_search(message, parts, kWhole)) return reasons;
  const std::string list = parts[2];
  for (const std::string_view piece : Split(list, ',')) {
    const auto [first, rest] = Cut(Trim(piece), ' ');
    const std::optional<int> count = ParseInteger<int>(first);
    reasons[std::string(count ? rest : piece)] = count.value_or(std::stoi(parts[1]));
  }
  return reasons;
}

// Follows a cluster's events, and holds each of the scheduler's writes against the reference.
class Auditor {
 public:
  explicit Auditor(std::set<std::string>& covered) : covered_(covered) {}

  void Follow(std::span<const Event> events) {
    while (!events.empty() && !testing::Test::HasFailure()) {
      size_t size = 1;
      while (events[size - 1].continues) ++size;
      if (IsSchedulersPodWrite(events.front())) Audit(events.first(size));
      for (const Event& event : events.first(size)) {
        world_.Apply(event);
        if (event.object->Is("pods")) pods_written_[event.revision()] = event.object->key;
      }
      events = events.subspan(size);
    }
  }

  // A pod that could go ahead and has not was not woken.
  void ExpectNothingLeftToDo() {
    for (const auto& [key, pod] : world_.pods) {
      if (!pod.node.empty() || pod.is_finished) continue;
      const Decision decision = Decide(world_, pod);
      ASSERT_EQ(decision.node, "") << Describe(key) << " fits";
      // A pod keeps a nomination while there are victims to wait for, even if better ones turn up.
      const bool has_prospects = !decision.nominated_node.empty() ||
                                 decision.grounds.contains("victims still terminating");
      ASSERT_EQ(!pod.nominated_node.empty(), has_prospects) << Describe(key);
      if (decision.nominated_node == pod.nominated_node) {
        for (const std::string& victim : decision.victims)
          ASSERT_TRUE(world_.pods.at(victim).is_terminating) << Describe(key) << " can preempt";
      }
      ASSERT_TRUE(reported_.contains(key)) << Describe(key) << " does not say why it waits";
      covered_.insert(decision.grounds.begin(), decision.grounds.end());
    }
  }

  int64_t bindings() const { return bindings_; }

 private:
  static bool IsSchedulersPodWrite(const Event& event) {
    return event.actor.IsController(kSchedulerName) && event.object->Is("pods");
  }

  std::string Describe(const std::string& key) const {
    const reference::Pod& pod = world_.pods.at(key);
    return Concat(key, " ", ToText(pod.labels), " ", ToText(pod.spec), " nominated for '",
                  pod.nominated_node, "'");
  }

  void Audit(std::span<const Event> transaction) {
    const Event& first = transaction.front();
    const reference::Pod& pod = world_.pods.at(first.object->key);
    SCOPED_TRACE(fmt::format("revision {}: {}", first.revision(), Describe(pod.key)));
    if (!pod.node.empty()) return AuditFurtherPreemption(transaction);
    const Json after = reference::TreeOf(*first.object);
    const Decision decision = Decide(world_, pod);
    const std::string& nominated = after["status"]["nominatedNodeName"].text();
    const std::string& message = ConditionOf(after, "PodScheduled")["message"].text();

    if (const std::string& node = after["spec"]["nodeName"].text(); !node.empty()) {
      ASSERT_EQ(node, decision.node) << ToText(world_.profile);
      covered_.insert(decision.grounds.begin(), decision.grounds.end());
      ++bindings_;
      return;
    }
    if (!nominated.empty() && (nominated != pod.nominated_node || transaction.size() > 1))
      AuditPreemption(nominated, transaction.subspan(1), decision);
    if (!message.empty() && std::exchange(reported_[pod.key], message) != message) {
      ASSERT_EQ(decision.node, "") << message;
      ASSERT_EQ(ReasonsIn(message), decision.reasons) << message;
      for (const auto& [reason, count] : decision.reasons) covered_.insert(reason);
    }
  }

  // A pod that preempts again on its nominated node has no new status to write.
  void AuditFurtherPreemption(std::span<const Event> transaction) {
    const reference::Pod& pod = world_.pods.at(pods_written_.at(transaction.front().cause));
    SCOPED_TRACE(Describe(pod.key));
    AuditPreemption(pod.nominated_node, transaction, Decide(world_, pod));
  }

  // Deleting a pod that is already terminating may leave no trace, so such victims are optional.
  void AuditPreemption(const std::string& node, std::span<const Event> rest,
                       const Decision& decision) {
    ASSERT_EQ(decision.node, "") << "it preempts although it fits";
    ASSERT_EQ(node, decision.nominated_node);
    std::set<std::string> deleted;
    for (const Event& event : rest) {
      if (!event.object->Is("pods") || world_.pods.at(event.object->key).node.empty()) continue;
      const reference::Pod victim(event.object->key, reference::TreeOf(*event.object));
      ASSERT_THAT(decision.victims, testing::Contains(victim.key));
      if (victim.is_preempted) deleted.insert(victim.key);
    }
    for (const std::string& key : decision.victims)
      ASSERT_TRUE(deleted.contains(key) || world_.pods.at(key).is_terminating) << key << " stays";
    covered_.insert(decision.grounds.begin(), decision.grounds.end());
  }

  std::set<std::string>& covered_;
  reference::World world_;
  std::map<std::string, std::string> reported_;  // Each pod's latest message.
  std::map<Revision, std::string> pods_written_;
  int64_t bindings_ = 0;
};

// Small clusters fill up and so preempt. Large ones span blocks of nodes, and then lose most.
void RunSeed(int seed, std::set<std::string>& covered) {
  const bool is_large = seed % 5 == 4;
  const int nodes = is_large ? 120 + seed % 20 : 3 + seed % 13;
  TestCluster cluster({"scheduler"});
  Churn churn(cluster, seed, nodes);
  Random random(seed);
  Auditor auditor(covered);
  std::vector<Event> log;
  for (int round = 0; round < 50 && !testing::Test::HasFailure(); ++round) {
    for (uint64_t left = 1 + random.Below(12); left > 0; --left) {
      churn.Change();
      // So that changes also arrive while the scheduler is in the middle of its work.
      if (random.Below(3) == 0) cluster.core().RunControllers(1);
    }
    for (int i = 0; is_large && round == 10 && i < 30; ++i) churn.AddNode();
    for (int i = 0; is_large && round == 35 && i < nodes - 10; ++i) churn.RemoveNode();
    ExpectToComeToRest(cluster);
    const std::vector<Event> events = cluster.core().TakeEvents();
    auditor.Follow(events);
    if (!testing::Test::HasFailure()) auditor.ExpectNothingLeftToDo();
    log.insert(log.end(), events.begin(), events.end());
  }
  if (testing::Test::HasFailure()) return;
  const ReplayCheck check = Replay(log);
  EXPECT_EQ(check.mismatches, 0);
  EXPECT_GE(check.decisions, auditor.bindings());
}

TEST(SchedulerPropertyTest, AgreesWithAPlainSchedulerUnderChurn) {
  std::set<std::string> covered;
  ForEachSeed([&](int seed) { RunSeed(seed, covered); });
  if (HasFailure()) return;
  for (const char* feature : {
           "NodeResourcesFit",
           "LeastAllocated",
           "MostAllocated",
           "RequestedToCapacityRatio",
           "NodeResourcesBalancedAllocation",
           "TaintToleration",
           "NodeAffinity",
           "InterPodAffinity",
           "PodTopologySpread",
           "default spreading",
           "ImageLocality",
           "one victim",
           "several victims",
           "budgets",
           "own nomination",
           "room held for a nominee",
           "victims still terminating",
           "Too many pods",
           "Insufficient cpu",
           "Insufficient memory",
           "Insufficient ephemeral-storage",
           "node(s) didn't satisfy plugin(s) [NodeAffinity]",
           "node(s) were unschedulable",
           "node(s) had untolerated taint(s)",
           "node(s) didn't match Pod's node affinity/selector",
           "node(s) didn't have free ports for the requested pod ports",
           "node(s) had no available disk",
           "node(s) didn't match pod topology spread constraints",
           "node(s) didn't match pod topology spread constraints (missing required label)",
           "node(s) didn't match pod affinity rules",
           "node(s) didn't match pod anti-affinity rules",
           "node(s) didn't satisfy existing pods anti-affinity rules",
       }) {
    EXPECT_TRUE(covered.contains(feature)) << "no seed exercised: " << feature;
  }
  EXPECT_THAT(covered, testing::Contains(testing::StartsWith("Insufficient x.io/")));
}

// Under churn nearly every pod has a preference or a twin, and so is not placed by ceilings.
TEST(SchedulerPropertyTest, AgreesWithAPlainSchedulerOnPodsThatAllDiffer) {
  ForEachSeed([](int seed) {
    constexpr int kNodeCount = 200;
    constexpr int kPodCount = 40;
    TestCluster cluster({"scheduler"});
    ManifestMaker make(seed, kNodeCount);
    if (seed % 2 == 1) SetSchedulerProfile(cluster, make.SchedulerProfile());
    const auto add_pod = [&](const std::string& name, std::string_view spec) {
      const std::string limits = fmt::format("cpu: {}m, memory: {}Mi, x.io/r0: {}", make.Below(900),
                                             make.Below(900), make.OneIn(4) ? 1 : 0);
      cluster.Create(PodManifest(
          name, {.limits = limits, .spec = Concat(spec, "automountServiceAccountToken: false, ")}));
    };
    for (int i = 0; i < kNodeCount; ++i) {
      cluster.Create(
          fmt::format("{{kind: Node, metadata: {{name: node-{}}}, status: {{allocatable: {}}}}}", i,
                      make.Allocatable()));
      add_pod(fmt::format("bound-{}", i), Concat("nodeName: ", make.NodeName(), ", "));
    }
    for (int i = 0; i < kPodCount; ++i) {
      add_pod(fmt::format("new-{}", i), "");
      cluster.Settle();
      cluster.Delete(fmt::format("nodes//node-{}", i * kNodeCount / kPodCount));
    }
    std::set<std::string> covered;
    Auditor auditor(covered);
    auditor.Follow(cluster.core().TakeEvents());
    EXPECT_EQ(auditor.bindings(), kPodCount);
  });
}

}  // namespace
}  // namespace muster
