#include "controller/roster.h"
#include "controller/scheduler/storage/volume_query.h"
#include "store/base/text.h"
#include "store/codec/protobuf.h"
#include "store/schema/proto/core_v1.pb.h"
#include "support.h"

namespace muster {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;
using testing::UnorderedElementsAre;

constexpr std::string_view kData = "persistentvolumeclaims/default/data";
constexpr std::string_view kLate = "storageClassName: late, ";
constexpr std::string_view kUsesData = "{name: v, persistentVolumeClaim: {claimName: data}}";
constexpr std::string_view kScratch =
    "{name: tmp, ephemeral: {volumeClaimTemplate: {metadata: {labels: {a: b}}, spec: "
    "{storageClassName: late, accessModes: [ReadWriteOnce], resources: {requests: {storage: "
    "1Gi}}}}}}";

// Each `spec` below is empty, or members that end in a comma.
std::string Claim(std::string_view name, std::string_view spec = "", std::string_view size = "1Gi",
                  std::string_view modes = "ReadWriteOnce") {
  return Concat("{kind: PersistentVolumeClaim, metadata: {name: ", name, "}, spec: {", spec,
                "accessModes: [", modes, "], resources: {requests: {storage: ", size, "}}}}");
}

std::string Volume(std::string_view name, std::string_view spec = "", std::string_view size = "1Gi",
                   std::string_view modes = "ReadWriteOnce") {
  return Concat("{kind: PersistentVolume, metadata: {name: ", name, ", labels: {id: ", name,
                "}}, spec: {", spec, "accessModes: [", modes, "], capacity: {storage: ", size,
                "}, csi: {driver: disk.test, volumeHandle: ", name, "}}}");
}

std::string StorageKind(std::string_view kind, std::string_view name, std::string_view members) {
  return Concat("{apiVersion: storage.k8s.io/v1, kind: ", kind, ", metadata: {name: ", name, "}, ",
                members, "}");
}

std::string LateClass(std::string_view provisioner = "kubernetes.io/no-provisioner",
                      std::string_view more = "") {
  return StorageKind(
      "StorageClass", "late",
      Concat(more, "volumeBindingMode: WaitForFirstConsumer, provisioner: ", provisioner));
}

// The spec of a volume of that class in one zone.
std::string LateIn(std::string_view zone) {
  return Concat(kLate,
                "nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: "
                "[{key: zone, operator: In, values: [",
                zone, "]}]}]}}, ");
}

std::string Pod(std::string_view name, std::string_view volumes) {
  return Concat("{kind: Pod, metadata: {name: ", name,
                "}, spec: {containers: [{name: c, image: x}], volumes: [", volumes, "]}}");
}

// A cluster with the nodes a and b, in zones of the same names.
class VolumeCluster : public TestCluster {
 public:
  explicit VolumeCluster(const std::vector<std::string>& manifests = {},
                         std::string_view also = "volume-protection")
      : TestCluster({"persistentvolume-binder", "ephemeral-volume", std::string(also)}, true) {
    for (const char* name : {"a", "b"}) {
      Add(Concat("{kind: Node, metadata: {name: ", name, ", labels: {zone: ", name,
                 "}}, status: {capacity: {pods: 10}}}"));
    }
    for (const std::string& manifest : manifests) Add(manifest);
  }

  void Add(std::string_view manifest) {
    Create(manifest);
    Settle();
  }

  Json Settled(std::string_view key) {
    Advance(5s);
    return Get(key);
  }

  std::string PhaseOf(std::string_view key) { return Settled(key)["status"]["phase"].text(); }

  // Empty unless the claim is bound.
  std::string VolumeOf(std::string_view claim) {
    const std::string key = Concat("persistentvolumeclaims/default/", claim);
    return PhaseOf(key) == "Bound" ? Get(key)["spec"]["volumeName"].text() : "";
  }

  std::string NodeOf(std::string_view pod) {
    const Json node = Settled(Concat("pods/default/", pod))["spec"]["nodeName"];
    return node.is_null() ? "" : node.text();
  }

  std::vector<std::string> ReasonsFor(std::string_view name) {
    std::vector<std::string> reasons;
    for (const Json& event : List(Concat("events/default/", name, ".")))
      reasons.push_back(event["reason"].text());
    return reasons;
  }
};

TEST(BinderTest, ChoosesTheSameVolumeWhicheverComesFirst) {
  const std::string promise = "claimRef: {namespace: default, name: data}, ";
  const struct {
    std::string_view name;
    std::string claim;
    std::vector<std::string> volumes;
    std::string_view want;
  } cases[] = {
      {"smallest that fits",
       Claim("data", "", "2Gi"),
       {Volume("p", "", "9Gi"), Volume("q", "", "2Gi"), Volume("r", "", "2047Mi")},
       "q"},
      {"fewest modes before size",
       Claim("data"),
       {Volume("p", "", "1Gi", "ReadWriteOnce, ReadOnlyMany"), Volume("q", "", "9Gi")},
       "q"},
      {"more modes", Claim("data"), {Volume("p", "", "1Gi", "ReadWriteOnce, ReadOnlyMany")}, "p"},
      {"other mode", Claim("data"), {Volume("p", "", "1Gi", "ReadWriteMany")}, ""},
      {"other class", Claim("data"), {Volume("p", kLate)}, ""},
      {"block", Claim("data"), {Volume("p", "volumeMode: Block, ")}, ""},
      {"by label",
       Claim("data", "selector: {matchLabels: {id: q}}, "),
       {Volume("p"), Volume("q")},
       "q"},
      {"by expression",
       Claim("data", "selector: {matchExpressions: [{key: id, operator: NotIn, values: [p]}]}, "),
       {Volume("p"), Volume("q")},
       "q"},
      {"named", Claim("data", "volumeName: q, "), {Volume("p"), Volume("q", "", "9Gi")}, "q"},
      {"named but small", Claim("data", "volumeName: p, ", "2Gi"), {Volume("p")}, ""},
      {"promised", Claim("data"), {Volume("p"), Volume("q", Concat(promise, kLate), "9Gi")}, "q"},
      {"promised to another",
       Claim("data"),
       {Volume("p", "claimRef: {namespace: default, name: x}, ")},
       ""},
  };
  for (const auto& c : cases) {
    VolumeCluster volumes_first(c.volumes);
    volumes_first.Create(c.claim);
    EXPECT_EQ(volumes_first.VolumeOf("data"), c.want) << c.name;
    VolumeCluster claim_first({c.claim});
    for (const std::string& volume : c.volumes) claim_first.Create(volume);
    EXPECT_EQ(claim_first.VolumeOf("data"), c.want) << c.name << ", claim first";
  }
}

TEST(BinderTest, ReleasesAVolumeUntilItsReferenceIsRemoved) {
  VolumeCluster cluster(
      {Volume("p", "persistentVolumeReclaimPolicy: Delete, ", "2Gi"), Claim("data")});
  EXPECT_EQ(cluster.Get(kData)["status"],
            Yaml("{phase: Bound, accessModes: [ReadWriteOnce], capacity: {storage: 2Gi}}"));
  cluster.Delete(kData);
  EXPECT_EQ(cluster.PhaseOf("persistentvolumes//p"), "Released");
  cluster.Create(Claim("data"));
  EXPECT_EQ(cluster.VolumeOf("data"), "");
  cluster.Patch("persistentvolumes//p", "{spec: {claimRef: null}}");
  EXPECT_EQ(cluster.VolumeOf("data"), "p");
}

TEST(BinderTest, AClaimIsLostWhileItsVolumeIsGone) {
  VolumeCluster cluster({Volume("p"), Claim("data")});
  cluster.Patch("persistentvolumes//p", "{metadata: {finalizers: null}}");
  cluster.Delete("persistentvolumes//p");
  EXPECT_EQ(cluster.PhaseOf(kData), "Lost");
  EXPECT_THAT(cluster.ReasonsFor("data"), ElementsAre("ClaimLost"));
  cluster.Create(Volume("p"));
  EXPECT_EQ(cluster.VolumeOf("data"), "p");
}

TEST(BinderTest, HandsAnOldClaimToANewDefaultClass) {
  VolumeCluster cluster({Claim("data"), Claim("classless", "storageClassName: '', ")});
  cluster.Add(StorageKind("StorageClass", "fast", "provisioner: disk.test"));
  cluster.Patch("storageclasses.storage.k8s.io//fast",
                "{metadata: {annotations: {storageclass.kubernetes.io/is-default-class: 'true'}}}");
  EXPECT_EQ(
      cluster.Settled(kData)["metadata"]["annotations"]["volume.kubernetes.io/storage-provisioner"],
      "disk.test");
  EXPECT_THAT(cluster.ReasonsFor("data"), ElementsAre("FailedBinding", "ExternalProvisioning"));
  EXPECT_THAT(cluster.ReasonsFor("classless"), ElementsAre("FailedBinding"));
}

TEST(BinderTest, ARestartWritesNothing) {
  VolumeCluster cluster(
      {Volume("p"), Volume("q"), Claim("data"), Claim("huge", "", "1Ti"), Pod("web", kScratch)});
  Core again(cluster.state(), {}, Random(2),
             MakeControllers({{"persistentvolume-binder", "ephemeral-volume"}}),
             cluster.core().now());
  again.RunControllers(1000);
  EXPECT_THAT(again.TakeEvents(), IsEmpty());
}

TEST(BinderTest, BindsABacklog) {
  constexpr int kPairs = 1000;
  VolumeCluster cluster;
  const auto size = [](int i) { return Concat(std::to_string(i % 50 + 1), "Gi"); };
  for (int i = 0; i < kPairs; ++i) cluster.Add(Claim(Concat("c", std::to_string(i)), "", size(i)));
  for (int i = 0; i < kPairs; ++i)
    cluster.Create(Volume(Concat("v", std::to_string(i)), "", size(i)));
  for (int i = 0; i < kPairs; ++i) ASSERT_NE(cluster.VolumeOf(Concat("c", std::to_string(i))), "");
}

TEST(EphemeralVolumeTest, CreatesItsClaimOnceNoOtherIsInTheWay) {
  constexpr std::string_view kKey = "persistentvolumeclaims/default/my-web-tmp";
  VolumeCluster cluster({Claim("my-web-tmp"), Pod("my-web", kScratch)});
  EXPECT_THAT(cluster.ReasonsFor("my-web"), ElementsAre("FailedBinding"));
  cluster.Delete(kKey);
  const Json metadata = cluster.Settled(kKey)["metadata"];
  EXPECT_EQ(metadata["labels"], Yaml("{a: b}"));
  EXPECT_EQ(metadata["ownerReferences"].items().at(0)["name"], "my-web");
}

// The scheduler's view of a cluster, folded as from the log.
struct Folded {
  explicit Folded(VolumeCluster& cluster) {
    for (Event& event : cluster.core().TakeEvents()) {
      event.before = nullptr;
      if (Storage::Reads(Key::Parse(event.object->key).resource)) storage.Observe(event);
    }
    pod = ReadPodVolumes(Parse<corev1::Pod>(cluster.state().Find("pods/default/web")->bytes));
  }

  Storage storage;
  PodVolumes pod;
};

TEST(VolumeQueryTest, GivesEachNodeItsReasons) {
  using enum Reason;
  const std::string claim = Claim("data", kLate, "2Gi");
  const std::string driver = StorageKind("CSIDriver", "disk.test", "spec: {storageCapacity: true}");
  const auto room = [](std::string_view zone, std::string_view sizes) {
    return StorageKind("CSIStorageCapacity", Concat(zone, ", namespace: default"),
                       Concat(kLate, "nodeTopology: {matchLabels: {zone: ", zone, "}}, ", sizes));
  };
  const struct {
    std::string_view name;
    std::vector<std::string> objects;
    std::vector<Reason> on_a, on_b;
  } cases[] = {
      {"bound", {Volume("p", LateIn("a"), "2Gi"), claim}, {}, {kVolumeNodeAffinity}},
      {"free in one zone",
       {LateClass(), Volume("p", LateIn("b"), "2Gi"), Volume("q", LateIn("a")), claim},
       {kNoVolumeToBind},
       {}},
      {"selected",
       {LateClass(), Volume("p", LateIn("a")), Volume("q", LateIn("b")),
        Claim("data", Concat(kLate, "selector: {matchLabels: {id: p}}, "))},
       {},
       {kNoVolumeToBind}},
      {"provisioned anywhere", {LateClass("disk.test"), claim}, {}, {}},
      {"allowed topologies",
       {LateClass("disk.test",
                  "allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [a]}]}], "),
        claim},
       {},
       {kNoVolumeToBind}},
      {"capacity",
       {LateClass("disk.test"), claim, driver, room("a", "capacity: 2Gi"),
        room("b", "capacity: 2047Mi")},
       {},
       {kNoStorageCapacity}},
      {"largest volume",
       {LateClass("disk.test"), claim, driver, room("a", "capacity: 9Gi, maximumVolumeSize: 1Gi"),
        room("b", "maximumVolumeSize: 2Gi")},
       {kNoStorageCapacity},
       {}},
      {"limit",
       {LateClass("disk.test"), claim,
        StorageKind("CSINode", "a",
                    "spec: {drivers: [{name: disk.test, nodeID: a, allocatable: {count: 0}}]}")},
       {kTooManyVolumes},
       {}},
  };
  for (const auto& c : cases) {
    VolumeCluster cluster(c.objects);
    cluster.Add(Pod("web", kUsesData));
    const Folded folded(cluster);
    const VolumeQuery query(folded.storage, folded.pod, Profile());
    const auto reasons_on = [&](std::string_view node) {
      std::vector<Reason> reasons;
      query.Check(*cluster.state().Find(node), {}).ForEach([&](Reason each) {
        reasons.push_back(each);
      });
      return reasons;
    };
    EXPECT_EQ(query.refusal(), "") << c.name;
    EXPECT_EQ(reasons_on("nodes//a"), c.on_a) << c.name;
    EXPECT_EQ(reasons_on("nodes//b"), c.on_b) << c.name;
  }
}

TEST(VolumeQueryTest, RefusesAPodAsAWhole) {
  using enum Plugin;
  const struct {
    std::vector<std::string> objects;
    std::vector<Plugin> switched_off;
    std::string_view want;
  } cases[] = {
      {{Pod("web", kUsesData)}, {}, R"(persistentvolumeclaim "data" not found)"},
      {{Pod("web", kUsesData)},
       {kVolumeRestrictions, kNodeVolumeLimits, kVolumeBinding, kVolumeZone},
       ""},
      {{Claim("data"), Pod("web", kUsesData)},
       {},
       "pod has unbound immediate PersistentVolumeClaims"},
      {{Claim("data"), Pod("web", kUsesData)},
       {kVolumeBinding},
       "PersistentVolumeClaim had no pv name and storageClass name"},
      {{LateClass(), Pod("web", kScratch)}, {}, ""},
      {{Claim("web-tmp"), Pod("web", kScratch)},
       {},
       "PVC default/web-tmp was not created for pod default/web (pod is not owner)"},
  };
  for (const auto& c : cases) {
    VolumeCluster cluster(c.objects);
    const Folded folded(cluster);
    Profile profile;
    for (const Plugin plugin : c.switched_off)
      profile.switched_off.set(static_cast<size_t>(plugin));
    EXPECT_EQ(VolumeQuery(folded.storage, folded.pod, profile).refusal(), c.want);
  }
}

TEST(VolumeQueryTest, CountsTheUsersOfAnExclusiveClaim) {
  VolumeCluster cluster({Volume("p", "", "1Gi", "ReadWriteOncePod"),
                         Claim("data", "", "1Gi", "ReadWriteOncePod"), Pod("web", kUsesData)});
  Folded folded(cluster);
  folded.storage.CountUse(folded.pod, +1);
  const VolumeQuery query(folded.storage, folded.pod, Profile());
  EXPECT_EQ(query.exclusive_users(), 1);
  EXPECT_EQ(query.ExclusiveUsesBy(folded.pod), 1);
  EXPECT_EQ(query.ExclusiveUsesBy({}), 0);
  folded.storage.CountUse(folded.pod, -1);
  EXPECT_EQ(VolumeQuery(folded.storage, folded.pod, Profile()).exclusive_users(), 0);
}

TEST(VolumeQueryTest, ReservesTheSmallestVolumesAndProvisionsTheRest) {
  VolumeCluster cluster(
      {LateClass("disk.test"), Volume("p", kLate, "9Gi"), Volume("q", LateIn("a"), "2Gi"),
       Claim("data", kLate, "3Gi"), Claim("small", kLate), Claim("large", kLate, "4Gi"),
       Pod("web", Concat("{name: l, persistentVolumeClaim: {claimName: large}}, ", kUsesData,
                         ", {name: s, persistentVolumeClaim: {claimName: small}}"))});
  const Folded folded(cluster);
  const VolumeQuery query(folded.storage, folded.pod, Profile());
  EXPECT_FALSE(query.is_bound());
  const std::vector<Request> writes = query.Reserve(*cluster.state().Find("nodes//a"));
  EXPECT_THAT(writes, SizeIs(3));
  for (const Request& write : writes) cluster.Write(write);
  EXPECT_EQ(cluster.VolumeOf("small"), "q");
  EXPECT_EQ(cluster.VolumeOf("data"), "p");
  EXPECT_THAT(cluster.ReasonsFor("large"),
              ElementsAre("WaitForFirstConsumer", "ExternalProvisioning"));
}

TEST(FirstConsumerTest, APodGoesWhereAFreeVolumeIs) {
  VolumeCluster cluster({LateClass(), Volume("p", LateIn("b")), Claim("data", kLate)}, "scheduler");
  EXPECT_EQ(cluster.VolumeOf("data"), "");
  cluster.Create(Pod("web", kUsesData));
  EXPECT_EQ(cluster.NodeOf("web"), "b");
  EXPECT_EQ(cluster.VolumeOf("data"), "p");
}

TEST(FirstConsumerTest, APodWaitsForItsProvisioner) {
  VolumeCluster cluster({LateClass("disk.test"), Claim("data", kLate), Pod("web", kUsesData)},
                        "scheduler");
  const auto selected = [&] {
    return cluster.Settled(kData)["metadata"]["annotations"]["volume.kubernetes.io/selected-node"];
  };
  ASSERT_FALSE(selected().is_null());
  // This is how a provisioner asks for another try.
  cluster.Patch(kData, "{metadata: {annotations: {volume.kubernetes.io/selected-node: null}}}");
  ASSERT_FALSE(selected().is_null());
  EXPECT_EQ(cluster.NodeOf("web"), "");
  const std::string node = selected().text();
  cluster.Create(
      Volume("made", Concat(LateIn(node), "claimRef: {namespace: default, name: data, uid: ",
                            cluster.Get(kData)["metadata"]["uid"].text(), "}, ")));
  EXPECT_EQ(cluster.NodeOf("web"), node);
}

TEST(FirstConsumerTest, OfTwoPodsOneGetsTheVolume) {
  VolumeCluster cluster({LateClass(), Pod("one", kScratch), Pod("two", kScratch)}, "scheduler");
  const auto nodes = [&] { return std::vector{cluster.NodeOf("one"), cluster.NodeOf("two")}; };
  cluster.Create(Volume("p", LateIn("b")));
  EXPECT_THAT(nodes(), UnorderedElementsAre("b", ""));
  cluster.Create(Volume("q", LateIn("a")));
  EXPECT_THAT(nodes(), UnorderedElementsAre("a", "b"));
}

}  // namespace
}  // namespace muster
