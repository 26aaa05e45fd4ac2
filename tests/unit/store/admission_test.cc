#include "support.h"

namespace muster {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::string_view kQuota = "resourcequotas/default/q";

// `container` and `spec` are further members of each.
std::string Pod(std::string_view name, std::string_view container = {},
                std::string_view spec = {}) {
  return fmt::format(
      "{{kind: Pod, metadata: {{name: {}, labels: {{app: a}}}}, "
      "spec: {{containers: [{{name: c, image: i, {}}}], {}}}}}",
      name, container, spec);
}

std::string Claim(std::string_view name, std::string_view size) {
  return fmt::format(
      "{{kind: PersistentVolumeClaim, metadata: {{name: {}}}, spec: {{accessModes: "
      "[ReadWriteOnce], resources: {{requests: {{storage: {}}}}}}}}}",
      name, size);
}

std::string Quota(std::string_view spec) {
  return fmt::format("{{kind: ResourceQuota, metadata: {{name: q}}, spec: {{{}}}}}", spec);
}

// Empty if the object is created.
std::string Refusal(TestCluster& cluster, std::string_view manifest) {
  return std::string(MessageOf(cluster.core().Write(Creation(Yaml(manifest))).status()));
}

TEST(LimitRangeTest, FillsDefaultsAndHoldsBounds) {
  TestCluster cluster;
  cluster.Create(R"({kind: LimitRange, metadata: {name: l}, spec: {limits: [
      {type: Container, min: {cpu: 100m}, max: {cpu: 1}, maxLimitRequestRatio: {cpu: 4}},
      {type: Pod, max: {cpu: 1500m}}, {type: PersistentVolumeClaim, max: {storage: 1Gi}}]}})");
  cluster.Create(Pod("plain"));
  EXPECT_EQ(cluster.Get("pods/default/plain")["spec"]["containers"].items()[0]["resources"],
            Yaml("{limits: {cpu: '1'}, requests: {cpu: '1'}}"));
  cluster.Create(Pod("edge", "resources: {requests: {cpu: 250m}}"));
  cluster.Create(Claim("edge", "1Gi"));

  const std::pair<std::string, std::string> refused[] = {
      {Pod("a", "resources: {limits: {cpu: 1001m}}"), "maximum cpu usage per Container"},
      {Pod("a", "resources: {limits: {cpu: 99m}}"), "minimum cpu usage per Container"},
      {Pod("a", "resources: {requests: {cpu: 249m}}"), "ratio"},
      {Pod("a", "", "initContainers: [{name: s, image: i, restartPolicy: Always}]"), "per Pod"},
      {Claim("a", "1025Mi"), "maximum storage usage"},
  };
  for (const auto& [manifest, why] : refused)
    EXPECT_THAT(Refusal(cluster, manifest), HasSubstr(why));
}

TEST(RuntimeClassTest, LendsOverheadAndRefusesConflicts) {
  TestCluster cluster;
  cluster.Create(R"({apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: r},
      handler: h, overhead: {podFixed: {cpu: 250m}}, scheduling: {nodeSelector: {k: a}}})");
  cluster.Create(Pod("a", "", "runtimeClassName: r"));
  EXPECT_EQ(cluster.Get("pods/default/a")["spec"]["overhead"], Yaml("{cpu: 250m}"));
  for (const std::string_view spec :
       {"runtimeClassName: r, nodeSelector: {k: b}", "runtimeClassName: r, overhead: {cpu: 1}",
        "runtimeClassName: none", "overhead: {cpu: 1}"})
    EXPECT_THAT(Refusal(cluster, Pod("b", "", spec)), HasSubstr("RuntimeClass")) << spec;
}

TEST(StorageClassTest, TheNewestDefaultIsAssigned) {
  TestCluster cluster;
  for (const std::string_view name : {"a", "c", "b"}) {
    cluster.Create(fmt::format(
        "{{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: p, metadata: {{name: {},"
        " annotations: {{storageclass.kubernetes.io/is-default-class: 'true'}}}}}}",
        name));
    cluster.Advance(1s);
  }
  cluster.Create(Claim("x", "1Gi"));
  EXPECT_EQ(cluster.Get("persistentvolumeclaims/default/x")["spec"]["storageClassName"], "b");
}

TEST(PodSecurityTest, EnforcesEachLevel) {
  constexpr std::string_view kStrict =
      "securityContext: {allowPrivilegeEscalation: false, runAsNonRoot: true, "
      "capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}";
  constexpr std::string_view kSysctl =
      "securityContext: {sysctls: [{name: net.ipv4.tcp_rmem, value: '1'}]}";
  const struct {
    std::string_view level, version, container, spec, violation;
  } cases[] = {
      {"privileged", "latest", "", "hostPID: true", ""},
      {"baseline", "latest", "", "", ""},
      {"baseline", "latest", "", "hostPID: true", "host namespaces"},
      {"baseline", "latest", "", "volumes: [{name: v, hostPath: {path: /}}]", "hostPath"},
      {"baseline", "latest", "securityContext: {capabilities: {add: [KILL]}}", "", ""},
      {"baseline", "latest", "securityContext: {capabilities: {add: [BPF]}}", "", "capabilities"},
      {"baseline", "v1.32", "", kSysctl, ""},
      {"baseline", "v1.31", "", kSysctl, "sysctls"},
      {"restricted", "latest", kStrict, "", ""},
      {"restricted", "latest", "", "", "runAsNonRoot != true"},
      {"restricted", "latest", kStrict, "securityContext: {runAsUser: 0}", "runAsUser=0"},
      {"restricted", "latest", kStrict, "initContainers: [{name: s, image: i}]", "container \"s\""},
  };
  for (const auto& c : cases) {
    TestCluster cluster;
    cluster.Patch("namespaces//default",
                  fmt::format("metadata: {{labels: {{pod-security.kubernetes.io/enforce: {}, "
                              "pod-security.kubernetes.io/enforce-version: {}}}}}",
                              c.level, c.version));
    const std::string refusal = Refusal(cluster, Pod("a", c.container, c.spec));
    EXPECT_EQ(refusal.empty(), c.violation.empty()) << c.level << c.container << c.spec << refusal;
    EXPECT_THAT(refusal, HasSubstr(std::string(c.violation)));
  }
}

TEST(PodSecurityTest, WarnsAndLetsOlderPodsBeRelabelled) {
  TestCluster cluster;
  cluster.Create(Pod("old", "", "hostPID: true"));
  cluster.Patch("namespaces//default", R"(metadata: {labels: {
      pod-security.kubernetes.io/enforce: baseline, pod-security.kubernetes.io/warn: restricted}})");
  cluster.Patch("pods/default/old", "metadata: {labels: {app: b}}");
  EXPECT_THAT(cluster.core().Write(Creation(Yaml(Pod("a")))).value().warnings,
              ElementsAre(HasSubstr("would violate PodSecurity \"restricted:latest\"")));
  EXPECT_THAT(Refusal(cluster, R"({kind: Namespace, metadata: {name: x,
                                   labels: {pod-security.kubernetes.io/enforce: strict}}})"),
              HasSubstr("must be one of"));
}

TEST(QuotaTest, HoldsWithoutAController) {
  TestCluster cluster;
  cluster.Create(Pod("before", "resources: {requests: {cpu: 600m}}"));
  cluster.Create(Quota("hard: {cpu: 1}"));
  EXPECT_THAT(Refusal(cluster, Pod("a")), HasSubstr("must specify cpu for: c"));
  EXPECT_THAT(Refusal(cluster, Pod("a", "resources: {requests: {cpu: 401m}}")),
              HasSubstr("exceeded quota: q, requested: cpu=401m, used: cpu=600m, limited: cpu=1"));
  cluster.Create(Pod("a", "resources: {requests: {cpu: 400m}}"));
  EXPECT_EQ(cluster.Get(kQuota)["status"], Yaml("{hard: {cpu: '1'}, used: {cpu: '1'}}"));
  cluster.Delete("pods/default/before");
  cluster.Create(Pod("b", "resources: {requests: {cpu: 600m}}"));
}

TEST(QuotaTest, TheSecondOfEachIsOneTooMany) {
  const auto service = [](std::string_view name) {
    return fmt::format(
        "{{kind: Service, metadata: {{name: {}}}, spec: {{type: NodePort, ports: [{{port: 1}}]}}}}",
        name);
  };
  constexpr std::string_view kMemory = "resources: {limits: {memory: 1Gi}}";
  const struct {
    std::string quota, first, second;
  } cases[] = {
      {"hard: {limits.memory: 2047Mi}", Pod("a", kMemory), Pod("b", kMemory)},
      {"hard: {pods: 1}, scopes: [BestEffort]", Pod("a"), Pod("b")},
      {"hard: {requests.storage: 1Gi}", Claim("a", "1Gi"), Claim("b", "1")},
      {"hard: {services.nodeports: 1}", service("a"), service("b")},
      {"hard: {count/leases.coordination.k8s.io: 1}",
       "{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: a}}",
       "{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: b}}"},
  };
  for (const auto& c : cases) {
    TestCluster cluster;
    cluster.Create(Quota(c.quota));
    cluster.Create(c.first);
    EXPECT_THAT(Refusal(cluster, c.second), HasSubstr("exceeded quota")) << c.quota;
  }
}

TEST(QuotaTest, PassesOverWhatIsOutOfScope) {
  TestCluster cluster;
  cluster.Create(Quota("hard: {pods: 0}, scopes: [Terminating]"));
  EXPECT_THAT(Refusal(cluster, Pod("a")), IsEmpty());
  EXPECT_THAT(Refusal(cluster, Pod("b", "", "activeDeadlineSeconds: 5")), HasSubstr("exceeded"));
}

TEST(QuotaControllerTest, FollowsUsageAndThenRests) {
  TestCluster cluster({"resourcequota"});
  cluster.Create(Pod("a"));
  cluster.Create(Quota("hard: {pods: 5, count/pods: 5}"));
  const auto used = [&] {
    cluster.Settle();
    return cluster.Get(kQuota)["status"]["used"];
  };
  EXPECT_EQ(used(), Yaml("{pods: '1', count/pods: '1'}"));
  cluster.Create(Pod("b"));
  const Revision charged = cluster.state().revision();
  cluster.Advance(1h);
  EXPECT_EQ(cluster.state().revision(), charged);
  cluster.Patch("pods/default/a", "status: {phase: Succeeded}", "status");
  EXPECT_EQ(used(), Yaml("{pods: '1', count/pods: '2'}"));
  cluster.Delete("pods/default/b");
  EXPECT_EQ(used(), Yaml("{pods: '0', count/pods: '1'}"));
  cluster.Patch(kQuota, "spec: {hard: {pods: null, secrets: 1}}");
  EXPECT_EQ(used(), Yaml("{secrets: '0', count/pods: '1'}"));
}

TEST(EvictionTest, SpendsTheBudgetAndThenIsRefused) {
  TestCluster cluster;
  constexpr std::string_view kBudget = "poddisruptionbudgets.policy/default/b";
  cluster.Create(R"({apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: b},
                     spec: {minAvailable: 1, selector: {matchLabels: {app: a}}}})");
  for (const std::string_view name : {"a", "b"}) {
    cluster.Create(Pod(name, "", "nodeName: node"));
    cluster.Patch(fmt::format("pods/default/{}", name),
                  "status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}",
                  "status");
  }
  const auto evict = [&](std::string_view name) {
    const ObjectPtr pod = cluster.state().Find(fmt::format("pods/default/{}", name));
    Request request = RequestFor(Verb::kCreate, *pod);
    request.subresource = request.resource->FindSubresource("eviction");
    request.body = WithField("", MetadataView::kField, pod->metadata().bytes());
    const absl::Status status = cluster.core().Write(request).status();
    return status.ok() ? 201 : HttpCodeOf(status);
  };
  EXPECT_EQ(evict("a"), 429);
  cluster.Patch(kBudget, "status: {observedGeneration: 1, disruptionsAllowed: 1}", "status");
  EXPECT_EQ(evict("a"), 201);
  EXPECT_EQ(evict("b"), 429);
  EXPECT_EQ(cluster.Get(kBudget)["status"]["disruptionsAllowed"], 0);
  EXPECT_TRUE(cluster.state().Find("pods/default/a")->metadata().is_terminating());
  EXPECT_FALSE(cluster.state().Find("pods/default/b")->metadata().is_terminating());
}

TEST(VolumeProtectionTest, KeepsWhatIsInUse) {
  TestCluster cluster({"volume-protection"});
  constexpr std::string_view kClaim = "persistentvolumeclaims/default/x";
  constexpr std::string_view kVolume = "persistentvolumes//v";
  cluster.Create(Claim("x", "1Gi"));
  cluster.Create(R"({kind: PersistentVolume, metadata: {name: v}, spec: {capacity: {storage: 1Gi},
                     accessModes: [ReadWriteOnce], hostPath: {path: /d}}})");
  cluster.Patch(kVolume, "status: {phase: Bound}", "status");
  for (const std::string_view name : {"a", "b"}) {
    cluster.Create(Pod(
        name, "", "nodeName: node, volumes: [{name: v, persistentVolumeClaim: {claimName: x}}]"));
  }
  cluster.Delete(kClaim);
  cluster.Delete(kVolume);
  cluster.Delete("pods/default/a");
  cluster.Settle();
  EXPECT_FALSE(cluster.Get(kClaim).is_null());
  EXPECT_FALSE(cluster.Get(kVolume).is_null());

  cluster.Delete("pods/default/b");
  cluster.Patch(kVolume, "status: {phase: Released}", "status");
  cluster.Settle();
  EXPECT_TRUE(cluster.Get(kClaim).is_null());
  EXPECT_TRUE(cluster.Get(kVolume).is_null());
}

TEST(VolumeProtectionTest, KeepsAnAttributesClassThatAVolumeNames) {
  TestCluster cluster({"volume-protection"});
  constexpr std::string_view kClass = "volumeattributesclasses.storage.k8s.io//fast";
  cluster.Create(R"({apiVersion: storage.k8s.io/v1, kind: VolumeAttributesClass,
                     metadata: {name: fast}, driverName: d, parameters: {a: b}})");
  cluster.Create(R"({kind: PersistentVolume, metadata: {name: v}, spec: {capacity: {storage: 1Gi},
      accessModes: [ReadWriteOnce], csi: {driver: d, volumeHandle: h},
      volumeAttributesClassName: fast}})");
  cluster.Delete(kClass);
  cluster.Settle();
  EXPECT_FALSE(cluster.Get(kClass).is_null());
  cluster.Delete("persistentvolumes//v");
  cluster.Settle();
  EXPECT_TRUE(cluster.Get(kClass).is_null());
}

}  // namespace
}  // namespace muster
