#include "controller/simulation/simulation.h"

#include <set>

#include "store/base/text.h"
#include "support.h"

namespace muster {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;
using testing::StartsWith;

constexpr std::string_view kPod = "pods/default/p";

class SimulatedCluster : public TestCluster {
 public:
  SimulatedCluster() : TestCluster({"persistentvolume-binder", "volume-protection"}, true) {
    Add("{kind: Node, metadata: {name: one}, spec: {podCIDR: 10.1.0.0/29}}");
  }

  void Add(std::string_view manifest) {
    Create(manifest);
    Settle();
  }

  // Each argument is empty, or members that end in a comma.
  void AddPod(std::string_view metadata, std::string_view spec = "",
              std::string_view container = "", std::string_view name = "p") {
    Add(Concat("{kind: Pod, metadata: {", metadata, "name: ", name, "}, spec: {", spec,
               "nodeName: one, containers: [{", container, "name: c, image: x}]}}"));
  }

  void DeleteGracefully() {
    Write(DeleteRequest(*state().Find(kPod), Propagation::kDefault));
    Settle();
  }

  Json Status() const { return Get(kPod)["status"]; }
  Json Container() const { return Status()["containerStatuses"].items().at(0); }

  // The phase, and then "ready" or why not.
  std::string After(Duration time) {
    Advance(time);
    const Json status = Status();
    for (const Json& condition : status["conditions"].items()) {
      if (condition["type"] != "Ready") continue;
      return Concat(status["phase"].text(), " ",
                    condition["status"] == "True" ? "ready" : condition["reason"].text());
    }
    return status["phase"].text();
  }

  std::vector<std::string> Warnings() const {
    std::vector<std::string> lines;
    for (const Json& event : List("events/default/p."))
      lines.push_back(Concat(event["reason"].text(), ": ", event["message"].text()));
    return lines;
  }

  Revision WritesIn(Duration time) {
    const Revision before = state().revision();
    Advance(time);
    return state().revision() - before;
  }
};

TEST(SimulationTest, AddressesAreUniqueAlsoPastTheNodesRange) {
  SimulatedCluster cluster;
  cluster.Add("{kind: Node, metadata: {name: two}}");
  const auto address_of = [&](std::string_view node) {
    return cluster.Get(Concat("nodes//", node))["status"]["addresses"].items().at(0)["address"];
  };
  EXPECT_NE(address_of("one"), address_of("two"));
  std::set<std::string> addresses;
  for (int i = 0; i < 8; ++i) {
    const std::string name = "p" + std::to_string(i);
    cluster.AddPod("", "", "", name);
    const Json status = cluster.Get("pods/default/" + name)["status"];
    EXPECT_EQ(status["hostIP"], address_of("one"));
    EXPECT_THAT(status["podIP"].text(), StartsWith(i < 5 ? "10.1.0." : "100.64."));
    addresses.insert(status["podIP"].text());
  }
  EXPECT_THAT(addresses, SizeIs(8));
  cluster.Delete("pods/default/p1");
  cluster.AddPod("");
  EXPECT_EQ(cluster.Status()["podIP"], "10.1.0.3");
  cluster.AddPod("", "hostNetwork: true, ", "", "host");
  EXPECT_EQ(cluster.Get("pods/default/host")["status"]["podIP"], address_of("one"));
  EXPECT_EQ(cluster.WritesIn(50min), 0);
}

TEST(SimulationTest, ReadinessWaitsForItsTimeAndItsGates) {
  SimulatedCluster cluster;
  cluster.AddPod("annotations: {muster/ready-after: 5s}, ",
                 "readinessGates: [{conditionType: x.test/open}], ");
  EXPECT_EQ(cluster.After(4s), "Running ContainersNotReady");
  EXPECT_EQ(cluster.After(1s), "Running ReadinessGatesNotReady");
  cluster.Patch(kPod, "{status: {conditions: [{type: x.test/open, status: 'True'}]}}", "status");
  EXPECT_EQ(cluster.After(0s), "Running ready");
  cluster.Patch(kPod, "{metadata: {annotations: {muster/ready-after: forever}}}");
  EXPECT_EQ(cluster.After(1h), "Running ContainersNotReady");
  cluster.Patch(kPod, "{metadata: {annotations: null}}");
  EXPECT_EQ(cluster.After(0s), "Running ready");
}

TEST(SimulationTest, APodEndsAsItsScriptAndPolicySay) {
  const std::string job = "ownerReferences: [{apiVersion: batch/v1, kind: Job, name: j, uid: u}], ";
  const struct {
    std::string metadata;
    std::string_view spec;
    std::string_view want;
  } cases[] = {
      {"", "restartPolicy: Never, ", "Running ready"},
      {job, "restartPolicy: Never, ", "Succeeded PodCompleted"},
      {job, "restartPolicy: OnFailure, ", "Succeeded PodCompleted"},
      {job + "annotations: {muster/run-time: forever}, ", "restartPolicy: Never, ",
       "Running ready"},
      {"annotations: {muster/exit-code: '3'}, ", "restartPolicy: Never, ", "Failed PodFailed"},
      {"annotations: {muster/exit-code: '3'}, ", "restartPolicy: OnFailure, ",
       "Running ContainersNotReady"},
      {"annotations: {muster/exit-code: '3', muster/run-time: 6s}, ", "", "Running ready"},
      {"annotations: {muster/run-time: 5s}, ", "", "Running ContainersNotReady"},
      {"", "activeDeadlineSeconds: 5, ", "Failed PodFailed"},
      {"", "activeDeadlineSeconds: 6, ", "Running ready"},
  };
  for (const auto& c : cases) {
    SimulatedCluster cluster;
    cluster.AddPod(c.metadata, c.spec);
    EXPECT_EQ(cluster.After(5s), c.want) << c.metadata << c.spec;
  }
}

TEST(SimulationTest, APodThatAlwaysFailsBacksOff) {
  SimulatedCluster cluster;
  cluster.AddPod("annotations: {muster/exit-code: '1', muster/run-time: 0s}, ");
  EXPECT_EQ(cluster.Container()["state"]["waiting"]["reason"], "CrashLoopBackOff");
  EXPECT_EQ(cluster.Container()["lastState"]["terminated"]["exitCode"], 1);
  cluster.Advance(10s + 20s + 40s + 80s + 160s);
  EXPECT_EQ(cluster.Container()["restartCount"], 5);
  EXPECT_EQ(cluster.WritesIn(50min), 20);
  cluster.Patch(kPod, "{metadata: {annotations: null}}");
  EXPECT_EQ(cluster.After(5min), "Running ready");
  EXPECT_EQ(cluster.WritesIn(50min), 0);
}

TEST(SimulationTest, DeletionTakesTheStopTimeButAtMostTheGrace) {
  for (const auto& [stop_time, takes] : {std::pair("7s", 7s), {"forever", 30s}}) {
    SimulatedCluster cluster;
    cluster.AddPod(Concat("annotations: {muster/stop-time: ", stop_time, "}, "));
    cluster.DeleteGracefully();
    EXPECT_EQ(cluster.After(takes - 1s), "Running ContainersNotReady");
    EXPECT_EQ(cluster.After(1s), "");
  }
}

TEST(SimulationTest, AFinalizerSeesThatWorkWasCutShort) {
  SimulatedCluster cluster;
  cluster.AddPod("finalizers: [x.test/f], annotations: {muster/run-time: 1h}, ");
  cluster.DeleteGracefully();
  EXPECT_EQ(cluster.After(0s), "Failed PodFailed");
  EXPECT_EQ(cluster.Container()["state"]["terminated"]["exitCode"], 143);
  cluster.Patch(kPod, "{metadata: {finalizers: null}}");
  EXPECT_EQ(cluster.After(0s), "");
}

TEST(SimulationTest, APodWaitsForItsData) {
  constexpr std::string_view kMounts = "volumeMounts: [{name: v, mountPath: /v}], ";
  const struct {
    std::string_view spec, container, kind, want;
  } cases[] = {
      {"volumes: [{name: v, secret: {secretName: d}}], ", kMounts, "Secret",
       R"(FailedMount: MountVolume.SetUp failed for volume "v" : secret "d" not found)"},
      {"volumes: [{name: v, projected: {sources: [{configMap: {name: d}}]}}], ", kMounts,
       "ConfigMap",
       R"(FailedMount: MountVolume.SetUp failed for volume "v" : configmap "d" not found)"},
      {"", "envFrom: [{secretRef: {name: d}}], ", "Secret",
       R"(Failed: Error: secret "d" not found)"},
      {"", "env: [{name: E, valueFrom: {configMapKeyRef: {name: empty, key: k}}}], ", "",
       "Failed: Error: couldn't find key k in ConfigMap default/empty"},
  };
  for (const auto& c : cases) {
    SimulatedCluster cluster;
    cluster.Add("{kind: ConfigMap, metadata: {name: empty}}");
    cluster.AddPod("", c.spec, c.container);
    EXPECT_EQ(cluster.WritesIn(50min), 0);
    EXPECT_EQ(cluster.After(0s), "Pending ContainersNotReady");
    EXPECT_THAT(cluster.Warnings(), ElementsAre(c.want));
    c.kind.empty() ? cluster.Patch("configmaps/default/empty", "{data: {k: v}}")
                   : cluster.Create(Concat("{kind: ", c.kind, ", metadata: {name: d}}"));
    EXPECT_EQ(cluster.After(0s), "Running ready") << c.want;
    EXPECT_EQ(cluster.Container()["restartCount"], 0);
  }
}

TEST(SimulationTest, OptionalAndUnmountedDataIsNotAwaited) {
  SimulatedCluster cluster;
  cluster.AddPod("", "volumes: [{name: v, secret: {secretName: d}}], ",
                 "envFrom: [{secretRef: {name: d, optional: true}}], ");
  EXPECT_EQ(cluster.After(0s), "Running ready");
}

TEST(SimulationTest, ABadAnnotationIsReportedAndIgnored) {
  SimulatedCluster cluster;
  cluster.AddPod("annotations: {muster/run-time: soon}, ");
  EXPECT_EQ(cluster.After(1min), "Running ready");
  EXPECT_THAT(cluster.Warnings(), ElementsAre(StartsWith("InvalidAnnotation: muster/run-time")));
}

TEST(SimulationTest, AStatusThatATestWroteStandsUntilTheImageChanges) {
  SimulatedCluster cluster;
  cluster.AddPod("");
  cluster.Patch(kPod, "{status: {conditions: [{type: Ready, status: 'False', reason: Mine}]}}",
                "status");
  EXPECT_EQ(cluster.After(1min), "Running Mine");
  Json containers = cluster.Get(kPod)["spec"]["containers"];
  containers.mutable_items()[0].Slot("image") = "y";
  cluster.Patch(kPod, Concat("{spec: {containers: ", testing::PrintToString(containers), "}}"));
  EXPECT_EQ(cluster.After(0s), "Running ready");
  EXPECT_EQ(cluster.Container()["image"], "y");
  EXPECT_EQ(cluster.Container()["restartCount"], 1);
}

TEST(SimulationTest, TheDefaultClassProvisionsAndDeletes) {
  constexpr std::string_view kClaim = "persistentvolumeclaims/default/data";
  SimulatedCluster cluster;
  cluster.Write(SimulatedStorageClass());
  cluster.Add(
      "{kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteMany], "
      "resources: {requests: {storage: 3Gi}}}}");
  cluster.Advance(5s);
  EXPECT_EQ(cluster.Get(kClaim)["status"],
            Yaml("{phase: Bound, accessModes: [ReadWriteMany], capacity: {storage: 3Gi}}"));
  cluster.Delete(kClaim);
  cluster.Advance(5s);
  EXPECT_THAT(cluster.List("persistentvolumes/"), IsEmpty());
}

TEST(SimulationTest, LoadBalancersGetAddressesUnlessTheyNameAClass) {
  SimulatedCluster cluster;
  const auto add = [&](std::string_view name, std::string_view spec) {
    cluster.Add(Concat("{kind: Service, metadata: {name: ", name, "}, spec: {", spec,
                       "type: LoadBalancer, ports: [{port: 80}]}}"));
    const Json balancer = cluster.Get(Concat("services/default/", name))["status"]["loadBalancer"];
    return balancer["ingress"].is_null() ? "" : balancer["ingress"].items().at(0)["ip"].text();
  };
  EXPECT_EQ(add("a", "loadBalancerIP: 240.0.0.2, "), "240.0.0.2");
  EXPECT_EQ(add("b", "loadBalancerIP: 240.0.0.2, "), "240.0.0.3");
  EXPECT_EQ(add("c", "loadBalancerClass: x.test/own, "), "");
}

}  // namespace
}  // namespace muster
