// Objects with long lists, which rules must neither search once for each item nor multiply.
#include "store/rules/pod/pod.h"
#include "store/rules/pod/requests.h"
#include "support.h"

namespace muster {
namespace {

using testing::HasSubstr;

// The items of a YAML list or map, each with its index in place of "{0}".
std::string Many(int count, std::string_view item) {
  std::string items;
  for (int i = 0; i < count; ++i) items += fmt::format(fmt::runtime(item), i) + ", ";
  return items;
}

std::string Refusal(std::string_view manifest) {
  TestCluster cluster;
  return std::string(MessageOf(cluster.core().Write(Creation(Yaml(manifest))).status()));
}

TEST(LargeObjectTest, AnOverlongTokenVolumeIsNotMountedInEachContainer) {
  const std::string refusal = Refusal(fmt::format(
      "{{kind: Pod, metadata: {{name: p}}, spec: {{volumes: [{{name: kube-api-access-{}}}], "
      "containers: [{{name: c, image: i}}]}}}}",
      std::string(64, 'a')));
  EXPECT_THAT(refusal, HasSubstr("spec.volumes[0].name"));
  EXPECT_THAT(refusal, testing::Not(HasSubstr("volumeMounts")));
}

TEST(LargeObjectTest, AnOverlongLabelIsNotCopiedIntoSelectors) {
  for (const size_t length : {63, 64}) {
    corev1::Pod pod;
    Slot(pod.mutable_metadata()->mutable_labels(), "k") = std::string(length, 'a');
    auto& spread = *pod.mutable_spec()->add_topology_spread_constraints();
    spread.mutable_label_selector();
    spread.add_match_label_keys("k");
    FinishNewPod(pod, WallTime());
    EXPECT_EQ(spread.label_selector().match_expressions_size(), length == 63 ? 1 : 0);
  }
}

TEST(LargeObjectTest, ALimitRangeIsNotMultipliedByContainersWithoutEnd) {
  constexpr int kMany = 10'000;
  TestCluster cluster;
  cluster.Create(fmt::format(
      "{{kind: LimitRange, metadata: {{name: l}}, spec: {{limits: [{{type: Container, max: "
      "{{{}}}}}]}}}}",
      Many(kMany, "example.com/r{0}: 1")));
  const Json pod =
      Yaml(fmt::format("{{kind: Pod, metadata: {{name: p}}, spec: {{containers: [{}]}}}}",
                       Many(kMany, "{{name: c{0}, image: i}}")));
  EXPECT_THAT(MessageOf(cluster.core().Write(Creation(pod)).status()),
              HasSubstr("metadata.annotations: Too long"));
}

TEST(LargeObjectTest, ALimitRangeNamesOnlyTheFirstProblems) {
  TestCluster cluster;
  cluster.Create(R"({kind: LimitRange, metadata: {name: l}, spec: {limits: [
      {type: Container, maxLimitRequestRatio: {cpu: 2, memory: 2, ephemeral-storage: 2}}]}})");
  const Json pod =
      Yaml(fmt::format("{{kind: Pod, metadata: {{name: p}}, spec: {{containers: [{}]}}}}",
                       Many(1000, "{{name: c{0}, image: i}}")));
  const absl::Status refusal = cluster.core().Write(Creation(pod)).status();
  EXPECT_EQ(Split(MessageOf(refusal), ';').size(), 100);
}

TEST(LargeObjectTest, StringDataIsMergedIntoData) {
  TestCluster cluster;
  cluster.Create(R"({kind: Secret, metadata: {name: s}, data: {b: YQ==, d: YQ==},
                     stringData: {a: b, b: b, c: b, e: b}})");
  EXPECT_EQ(cluster.Get("secrets/default/s")["data"],
            Yaml("{a: Yg==, b: Yg==, c: Yg==, d: YQ==, e: Yg==}"));
}

TEST(LargeObjectTest, AServiceCanTakeEveryNodePortAndNoMore) {
  const auto service = [](int ports) {
    return fmt::format(
        "{{kind: Service, metadata: {{name: s}}, spec: {{type: NodePort, ports: [{}{{name: last, "
        "port: 1}}]}}}}",
        Many(ports - 1, "{{name: p{0}, port: 1{0}}}"));
  };
  EXPECT_EQ(Refusal(service(2768)), "");
  EXPECT_THAT(Refusal(service(2769)), HasSubstr("the range is full"));
}

TEST(LargeObjectTest, EachContainerHoldsWhatItsOwnStatusSays) {
  constexpr int kContainers = 20'000;
  corev1::Pod pod;
  for (int i = 0; i < kContainers; ++i) {
    corev1::Container& container = *pod.mutable_spec()->add_containers();
    container.set_name(std::to_string(i));
    Slot(container.mutable_resources()->mutable_requests(), "cpu").set_text("2m");
    corev1::ContainerStatus& status = *pod.mutable_status()->add_container_statuses();
    status.set_name(std::to_string(kContainers - i));  // One is of no container.
    Slot(status.mutable_resources()->mutable_requests(), "cpu").set_text("3m");
  }
  EXPECT_EQ(AmountOf(RequestsOf(pod), "cpu"), 3 * kContainers - 1);
}

}  // namespace
}  // namespace muster
