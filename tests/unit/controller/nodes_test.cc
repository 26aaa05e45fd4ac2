#include "controller/nodes/probes.h"
#include "controller/roster.h"
#include "store/base/text.h"
#include "support.h"

namespace muster {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;
using testing::UnorderedElementsAre;

constexpr std::string_view kUnreachable = "node.kubernetes.io/unreachable:NoExecute";

class NodesTest : public testing::Test {
 protected:
  NodesTest() {
    cluster_.Create("{kind: Namespace, metadata: {name: kube-node-lease}}");
    Restart();
    cluster_.Advance(1min);
  }

  void Restart() {
    cluster_.core() =
        Core(cluster_.state(), {}, Random(1), MakeControllers(options_), cluster_.core().now());
  }

  // Moves the clocks while no controller runs.
  void Skip(Duration wall, Duration uptime) {
    const Moment now = cluster_.core().now();
    cluster_.core().set_now({now.wall + wall, now.uptime + uptime});
  }

  // A node whose kubelet renews its Lease during `Pass`, until it leaves `alive_`.
  void AddNode(const std::string& name, std::string_view zone = "a") {
    cluster_.Create(fmt::format(
        "{{kind: Node, metadata: {{name: {}, labels: {{topology.kubernetes.io/zone: {}}}}}}}", name,
        zone));
    cluster_.Create(
        fmt::format("{{apiVersion: coordination.k8s.io/v1, kind: Lease, "
                    "metadata: {{name: {}, namespace: kube-node-lease}}}}",
                    name));
    Report(name, "True");
    alive_.insert(name);
  }

  void AddZone(const std::string& zone, int nodes, int doomed) {
    for (int i = 0; i < nodes; ++i) {
      AddNode(zone + std::to_string(i), zone);
      if (i < doomed) alive_.erase(zone + std::to_string(i));
    }
  }

  void Report(const std::string& node, std::string_view ready, std::string_view more = "") {
    cluster_.Patch("nodes//" + node,
                   fmt::format("{{status: {{conditions: [{{type: Ready, status: '{}', "
                               "lastHeartbeatTime: '{}'}}{}]}}}}",
                               ready, FormatSeconds(cluster_.core().now().wall), more),
                   "status");
    cluster_.Settle();
  }

  void Pass(Duration time) {
    for (; time > 0s; time -= 10s) {
      for (const std::string& node : alive_) {
        cluster_.Patch(
            "leases.coordination.k8s.io/kube-node-lease/" + node,
            Concat("{spec: {renewTime: '", FormatMicros(cluster_.core().now().wall), "'}}"));
      }
      cluster_.Advance(std::min<Duration>(time, 10s));
    }
  }

  void AddMinion(std::string_view name, std::string_view ready, std::string_view reason) {
    cluster_.Create(
        fmt::format("{{kind: Node, metadata: {{name: {}, labels: {{muster/source: static}}}}, "
                    "status: {{conditions: [{{type: Ready, status: '{}', reason: {}}}]}}}}",
                    name, ready, reason));
  }

  void AddPod(std::string_view name, std::string_view node, std::string_view tolerations = "",
              std::string_view finalizers = "") {
    cluster_.Create(fmt::format(
        "{{kind: Pod, metadata: {{name: {}, finalizers: [{}]}}, spec: {{nodeName: '{}', "
        "tolerations: [{}], containers: [{{name: c, image: i}}]}}}}",
        name, finalizers, node, tolerations));
  }

  Json ConditionOf(const std::string& key, std::string_view type) const {
    const Json object = cluster_.Get(key);
    for (const Json& condition : object["status"]["conditions"].items()) {
      if (condition["type"].text() == type) return condition;
    }
    return {};
  }

  std::string Ready(const std::string& node) const {
    return ConditionOf("nodes//" + node, "Ready")["status"].text();
  }

  std::vector<std::string> Taints(std::string_view name) const {
    std::vector<std::string> taints;
    const Json node = cluster_.Get(Concat("nodes//", name));
    for (const Json& taint : node["spec"]["taints"].items())
      taints.push_back(Concat(taint["key"].text(), ":", taint["effect"].text()));
    return taints;
  }

  int Unreachable() const {
    return std::ranges::count_if(cluster_.state().List("nodes/"), [&](const ObjectPtr& node) {
      return Contains(Taints(node->name()), kUnreachable);
    });
  }

  // Those that have not been deleted.
  std::vector<std::string> Pods() const {
    std::vector<std::string> names;
    for (const ObjectPtr& pod : cluster_.state().List("pods/")) {
      if (!pod->metadata().is_terminating()) names.emplace_back(pod->name());
    }
    return names;
  }

  std::vector<std::string> Events(std::string_view reason) const {
    std::vector<std::string> messages;
    for (const Json& event : cluster_.List("events/")) {
      if (event["reason"].text() == reason) messages.push_back(event["message"].text());
    }
    return messages;
  }

  std::string RangeOf(const std::string& node) {
    cluster_.Settle();
    return cluster_.Get("nodes//" + node)["spec"]["podCIDR"].text();
  }

  bool disk_is_full_ = false;
  RosterOptions options_ = {
      .selection = {"node-lifecycle", "node-ipam", "taint-eviction", "pod-garbage-collector"},
      .nodes = {.disk_is_full = [this] { return disk_is_full_; }}};
  TestCluster cluster_;
  StringSet alive_;
};

TEST_F(NodesTest, ASilentNodeTurnsUnknownAndLosesItsPodsInTime) {
  AddZone("a", 2, 1);
  AddPod("web", "a0");
  AddPod("daemon", "a0", "{operator: Exists}");
  cluster_.Patch("pods/default/web", "{status: {conditions: [{type: Ready, status: 'True'}]}}",
                 "status");
  Pass(50s);
  EXPECT_EQ(Ready("a0"), "True");
  Pass(10s);
  EXPECT_EQ(Ready("a1"), "True");
  EXPECT_EQ(ConditionOf("nodes//a0", "Ready")["message"].text(),
            "Kubelet stopped posting node status.");
  EXPECT_EQ(ConditionOf("nodes//a0", "DiskPressure")["reason"].text(), "NodeStatusNeverUpdated");
  EXPECT_THAT(Taints("a0"),
              UnorderedElementsAre("node.kubernetes.io/unreachable:NoSchedule", kUnreachable));
  EXPECT_EQ(ConditionOf("pods/default/web", "Ready")["status"].text(), "False");
  EXPECT_THAT(Events("NodeNotReady"),
              UnorderedElementsAre("Node a0 status is now: NodeNotReady", "Node is not ready"));
  Pass(290s);
  EXPECT_THAT(Pods(), ElementsAre("daemon", "web"));
  Pass(10s);
  EXPECT_THAT(Pods(), ElementsAre("daemon"));
  EXPECT_EQ(ConditionOf("pods/default/web", "DisruptionTarget")["reason"].text(),
            "DeletionByTaintManager");
  EXPECT_THAT(Events("TaintManagerEviction"), ElementsAre("Marking for deletion Pod default/web"));
}

TEST_F(NodesTest, ANodeThatComesBackKeepsItsPods) {
  AddZone("a", 2, 1);
  AddPod("web", "a0");
  Pass(200s);
  alive_.insert("a0");
  Report("a0", "False");
  Pass(5s);
  EXPECT_THAT(Taints("a0"), UnorderedElementsAre("node.kubernetes.io/not-ready:NoSchedule",
                                                 "node.kubernetes.io/not-ready:NoExecute"));
  Report("a0", "True");
  EXPECT_THAT(Taints("a0"), IsEmpty());
  Pass(10min);
  EXPECT_THAT(Pods(), ElementsAre("web"));
  EXPECT_THAT(Events("TaintManagerEviction"),
              ElementsAre("Cancelling deletion of Pod default/web"));
}

TEST_F(NodesTest, ANodeHasAMinuteForItsFirstStatusWhichIsAHeartbeatToo) {
  cluster_.Create("{kind: Node, metadata: {name: mute}}");
  cluster_.Create("{kind: Node, metadata: {name: talks}}");
  for (const char* expected : {"", "", "Unknown"}) {
    Report("talks", "True");
    Pass(30s);
    EXPECT_EQ(Ready("mute"), expected);
    EXPECT_EQ(Ready("talks"), "True");
  }
}

TEST_F(NodesTest, TaintsMirrorConditionsAndTheCordon) {
  AddNode("one");
  for (const auto& [type, taint] : {std::pair("MemoryPressure", "memory-pressure"),
                                    {"DiskPressure", "disk-pressure"},
                                    {"PIDPressure", "pid-pressure"},
                                    {"NetworkUnavailable", "network-unavailable"}}) {
    Report("one", "True", Concat(", {type: ", type, ", status: 'True'}"));
    EXPECT_THAT(Taints("one"), ElementsAre(Concat("node.kubernetes.io/", taint, ":NoSchedule")));
  }
  cluster_.Patch("nodes//one", "{spec: {unschedulable: true}}");
  Report("one", "True");
  EXPECT_THAT(Taints("one"), ElementsAre("node.kubernetes.io/unschedulable:NoSchedule"));
  cluster_.Patch("nodes//one", "{spec: {unschedulable: false}}");
  cluster_.Settle();
  EXPECT_THAT(Taints("one"), IsEmpty());
}

TEST_F(NodesTest, TheShortestTolerationDecides) {
  AddNode("one");
  AddPod("none", "one");
  AddPod("other-value", "one", "{key: a, value: z}, {key: b, operator: Exists}");
  AddPod("brief", "one",
         "{key: a, value: x, effect: NoExecute, tolerationSeconds: 30}, "
         "{key: b, operator: Exists, effect: NoExecute, tolerationSeconds: 90}");
  AddPod("long", "one",
         "{operator: Exists, effect: NoExecute, tolerationSeconds: 9223372036854775807}");
  cluster_.Patch(
      "nodes//one",
      "{spec: {taints: [{key: a, value: x, effect: NoExecute}, {key: b, effect: NoExecute}]}}");
  Pass(29s);
  EXPECT_THAT(Pods(), ElementsAre("brief", "long"));
  AddPod("late", "one", "{operator: Exists, effect: NoExecute, tolerationSeconds: 30}");
  Pass(1s);
  EXPECT_THAT(Pods(), ElementsAre("late", "long"));
  Pass(29s);
  EXPECT_THAT(Pods(), ElementsAre("long"));
}

struct Outage {
  const char* name;
  int nodes, failed;  // Of one zone; another has a single node.
  bool other_zone_fails;
  int tainted;  // A good two minutes after they were found.
};

class OutageTest : public NodesTest, public testing::WithParamInterface<Outage> {};

TEST_P(OutageTest, PacesTheTaints) {
  AddZone("a", GetParam().nodes, GetParam().failed);
  AddZone("b", 1, GetParam().other_zone_fails ? 1 : 0);
  Pass(55s + 125s);
  EXPECT_EQ(Unreachable(), GetParam().tainted);
}

INSTANTIATE_TEST_SUITE_P(Zones, OutageTest,
                         testing::Values(Outage{"Under55Percent", 40, 21, false, 13},
                                         Outage{"At55Percent", 40, 22, false, 0},
                                         Outage{"OnlyTwo", 3, 2, false, 2},
                                         Outage{"SmallZone", 50, 40, false, 0},
                                         Outage{"LargeZone", 51, 40, false, 2},
                                         Outage{"WholeZone", 20, 20, false, 13},
                                         Outage{"WholeCluster", 20, 20, true, 0}),
                         [](const auto& each) { return each.param.name; });

TEST_F(NodesTest, EvictionIsCalledOffWhileNoNodeIsReady) {
  AddZone("a", 2, 1);
  AddPod("web", "a0");
  Pass(100s);
  ASSERT_EQ(Unreachable(), 1);
  alive_.clear();
  Pass(20min);
  EXPECT_EQ(Unreachable(), 0);
  EXPECT_THAT(Pods(), ElementsAre("web"));
  alive_.insert("a1");
  Report("a1", "True");
  Pass(45s);
  EXPECT_EQ(Unreachable(), 0);
  Pass(10s);
  EXPECT_EQ(Unreachable(), 1);
}

class BreakTest : public NodesTest, public testing::WithParamInterface<std::string> {
 protected:
  void Break() {
    if (GetParam() == "Restart") Restart();
    if (GetParam() == "Pause") Skip(1h, 1h);
    if (GetParam() == "ClockForward") Skip(1h, 0s);
    if (GetParam() == "ClockBack") Skip(-1h, 0s);
    if (GetParam() != "FullDisk") return;
    disk_is_full_ = true;
    cluster_.Advance(10min);
    disk_is_full_ = false;
  }
};

TEST_P(BreakTest, EveryNodeGetsAFreshGracePeriod) {
  AddZone("a", 2, 1);
  Pass(45s);
  Break();
  Pass(49s);
  EXPECT_EQ(Ready("a0"), "True");
  Pass(10s);
  EXPECT_EQ(Ready("a0"), "Unknown");
  EXPECT_EQ(Ready("a1"), "True");
}

TEST_P(BreakTest, NoPodIsEvictedOrCollectedDuringIt) {
  AddZone("a", 2, 1);
  AddPod("hasty", "a0", "{operator: Exists, effect: NoExecute, tolerationSeconds: 20}");
  Pass(65s);
  ASSERT_EQ(Unreachable(), 1);
  AddPod("orphan", "absent");
  Pass(5s);
  Break();
  Pass(49s);
  EXPECT_THAT(Pods(), ElementsAre("hasty", "orphan"));
  Pass(5s);
  EXPECT_THAT(Pods(), IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(Breaks, BreakTest,
                         testing::Values("Restart", "Pause", "ClockForward", "ClockBack",
                                         "FullDisk"),
                         [](const auto& each) { return each.param; });

TEST_F(NodesTest, MinionsWithoutKubeletsNeedNoHeartbeatsAndLoseNoPods) {
  AddMinion("listed", "True", "Listed");
  AddMinion("waiting", "Unknown", "NodeStatusNeverUpdated");
  AddPod("web", "waiting");
  cluster_.Settle();
  const Revision quiet = cluster_.state().revision();
  Pass(20min);
  EXPECT_EQ(cluster_.state().revision(), quiet);
  EXPECT_THAT(Taints("waiting"), ElementsAre("node.kubernetes.io/not-ready:NoSchedule"));
}

TEST_F(NodesTest, ASimulatedNodeNeedsNoHeartbeats) {
  options_.simulates = true;
  Restart();
  cluster_.Create("{kind: Node, metadata: {name: one}}");
  cluster_.Settle();
  const Revision quiet = cluster_.state().revision();
  Pass(20min);
  EXPECT_EQ(cluster_.state().revision(), quiet);
}

TEST_F(NodesTest, PodsWaitFortySecondsForTheirNode) {
  AddNode("removed");
  AddPod("held", "removed", "", "example.com/hold");
  AddPod("early", "coming");
  AddPod("lost", "absent");
  Pass(1s);
  alive_.clear();
  cluster_.Delete("nodes//removed");
  Pass(38s);
  EXPECT_THAT(Pods(), SizeIs(3));
  AddNode("coming");
  Pass(2s);
  EXPECT_THAT(Pods(), ElementsAre("early"));
  EXPECT_TRUE(cluster_.Get("pods/default/lost").is_null());
  EXPECT_EQ(cluster_.Get("pods/default/held")["status"]["phase"].text(), "Failed");
  EXPECT_EQ(ConditionOf("pods/default/held", "DisruptionTarget")["reason"].text(),
            "DeletionByPodGC");
}

TEST_F(NodesTest, ThePodsOfAMinionThatTheRegistryRemovesGoAtOnce) {
  AddMinion("m", "True", "Listed");
  AddPod("web", "m");
  Request removal = DeleteRequest(*cluster_.state().Find("nodes//m"));
  removal.actor = {"minion-registry", true};
  cluster_.Write(removal);
  cluster_.Settle();
  EXPECT_THAT(cluster_.List("pods/"), IsEmpty());
}

TEST_F(NodesTest, DeletedPodsThatNoKubeletWillFinishAreFinished) {
  AddNode("one");
  AddPod("unbound", "", "", "example.com/hold");
  cluster_.Delete("pods/default/unbound");
  AddPod("web", "one");
  cluster_.Patch("nodes//one",
                 "{spec: {taints: [{key: node.kubernetes.io/out-of-service, effect: NoExecute}]}}");
  cluster_.Settle();
  EXPECT_EQ(cluster_.Get("pods/default/unbound")["status"]["phase"].text(), "Failed");
  EXPECT_FALSE(cluster_.Get("pods/default/web").is_null());
  Report("one", "False");
  EXPECT_TRUE(cluster_.Get("pods/default/web").is_null());
}

TEST_F(NodesTest, FinishedPodsPastTheLimitGoEvictedAndOldestFirst) {
  const auto finish = [&](const std::string& name, std::string_view status) {
    AddPod(name, "");
    cluster_.Patch("pods/default/" + name, Concat("{status: ", status, "}"), "status");
    cluster_.Settle();
  };
  AddPod("unfinished", "");
  finish("z-oldest", "{phase: Succeeded}");
  Pass(1s);
  finish("z-evicted", "{phase: Failed, reason: Evicted}");
  for (int i = 2; i < 12'500; ++i) finish("p" + std::to_string(i), "{phase: Failed}");
  EXPECT_THAT(Pods(), SizeIs(12'501));
  finish("one-more", "{phase: Succeeded}");
  EXPECT_EQ(Pods().back(), "z-oldest");
  finish("two-more", "{phase: Succeeded}");
  EXPECT_EQ(Pods().back(), "unfinished");
}

TEST_F(NodesTest, PodRangesNeverOverlapAndAreUsedAgain) {
  options_.nodes.pod_ranges = {Ipv4Range::Parse("10.0.0.0/22").value(), 24,
                               Ipv4Range::Parse("10.0.0.128/25").value()};
  cluster_.Create("{kind: Node, metadata: {name: own}, spec: {podCIDR: 10.0.2.0/26}}");
  Restart();
  AddNode("a");
  Restart();
  AddNode("b");
  AddNode("c");
  Report("c", "False");
  EXPECT_EQ(RangeOf("a"), "10.0.1.0/24");
  EXPECT_EQ(RangeOf("b"), "10.0.3.0/24");
  EXPECT_EQ(RangeOf("c"), "");
  EXPECT_THAT(Events("CIDRNotAvailable"), SizeIs(1));
  cluster_.Delete("nodes//a");
  EXPECT_EQ(RangeOf("c"), "10.0.1.0/24");
}

TEST_F(NodesTest, AChangedBootIdIsAReboot) {
  AddNode("one");
  for (const char* id : {"one", "one", "two"})
    cluster_.Patch("nodes//one", Concat("{status: {nodeInfo: {bootID: ", id, "}}}"), "status");
  cluster_.Settle();
  Restart();
  cluster_.Settle();
  EXPECT_THAT(Events("Rebooted"), ElementsAre("Node one has been rebooted, boot id: two"));
  EXPECT_THAT(Events("RegisteredNode"), SizeIs(1));
}

TEST_F(NodesTest, OnlyListedMinionsWithoutReportsAreProbed) {
  AddNode("foreign");
  for (const char* name : {"plain", "reports", "six", "unlisted"})
    AddMinion(name, "Unknown", "NodeStatusNeverUpdated");
  Report("reports", "True");
  cluster_.Patch("nodes//unlisted",
                 "{spec: {taints: [{key: muster/unlisted, effect: NoSchedule}]}}");
  cluster_.Patch("nodes//six",
                 "{status: {daemonEndpoints: {kubeletEndpoint: {Port: 7}}, addresses: ["
                 "{type: InternalIP, address: a/b}, {type: ExternalIP, address: '::1'}]}}",
                 "status");
  EXPECT_THAT(ProbeJudge().StartRound(cluster_.state()),
              ElementsAre(testing::Field(&Probe::url, "https://plain:10250/healthz"),
                          testing::Field(&Probe::url, "https://[::1]:7/healthz")));
}

TEST_F(NodesTest, OneAnswerMakesAMinionReadyAndFiveFailuresUnknown) {
  AddMinion("m", "Unknown", "NodeStatusNeverUpdated");
  ProbeJudge judge;
  const auto writes_after = [&](std::string_view answers) {
    int writes = 0;
    for (const char answer : answers) {
      const absl::Status result = answer == 'y' ? absl::OkStatus() : Failure("refused");
      if (const auto write = judge.Judge({"m"}, result, cluster_.state(), WallTime(1s))) {
        cluster_.Write(*write);
        ++writes;
      }
    }
    cluster_.Settle();
    return writes;
  };
  EXPECT_EQ(writes_after("nnnnnn"), 0);
  EXPECT_EQ(writes_after("yynnnnynnnn"), 1);
  EXPECT_THAT(Taints("m"), IsEmpty());
  EXPECT_EQ(writes_after("nnn"), 1);
  EXPECT_THAT(Taints("m"), ElementsAre("node.kubernetes.io/unreachable:NoSchedule"));
}

}  // namespace
}  // namespace muster
