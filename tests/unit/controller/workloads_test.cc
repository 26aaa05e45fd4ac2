#include "store/base/text.h"
#include "support.h"

namespace muster {
namespace {

using testing::IsEmpty;
using testing::SizeIs;

constexpr std::string_view kSet = "replicasets.apps/default/web";

class WorkloadsTest : public testing::Test {
 protected:
  WorkloadsTest() {
    cluster_.Create("{kind: Node, metadata: {name: one}, status: {capacity: {pods: 1000}}}");
  }

  void CreateSet(int64_t replicas, std::string_view spec = "", std::string_view pod_spec = "") {
    cluster_.Create(Concat(
        "{kind: ReplicaSet, apiVersion: apps/v1, metadata: {name: web}, spec: {", spec,
        "replicas: ", std::to_string(replicas),
        ", selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {",
        pod_spec, "containers: [{name: c, image: x}]}}}}"));
    cluster_.Advance(1s);
  }

  std::vector<Json> Pods() {
    cluster_.Advance(1s);
    return cluster_.List("pods/");
  }

  Json Status() { return cluster_.Get(kSet)["status"]; }

  TestCluster cluster_{{}, true};
};

TEST_F(WorkloadsTest, KeepsItsReplicasAndThenWritesNothing) {
  CreateSet(300);
  EXPECT_EQ(Status(), Yaml("{replicas: 300, fullyLabeledReplicas: 300, readyReplicas: 300, "
                           "availableReplicas: 300, observedGeneration: 1}"));
  cluster_.Delete("pods/default/" + Pods()[0]["metadata"]["name"].text());
  EXPECT_THAT(Pods(), SizeIs(300));
  cluster_.Patch(kSet, "{spec: {replicas: 2}}", "scale");
  EXPECT_THAT(Pods(), SizeIs(2));
  const Revision quiet = cluster_.state().revision();
  cluster_.Advance(30min);
  EXPECT_EQ(cluster_.state().revision(), quiet);
  cluster_.Advance(31min);
  EXPECT_THAT(cluster_.List("events/"), IsEmpty());
}

TEST_F(WorkloadsTest, AdoptsAndReleasesByLabel) {
  cluster_.Create(
      "{kind: Pod, metadata: {name: stray, labels: {app: web}}, spec: {containers: [{name: c, "
      "image: x}]}}");
  CreateSet(1);
  ASSERT_THAT(Pods(), SizeIs(1));
  EXPECT_EQ(Pods()[0]["metadata"]["ownerReferences"].items().at(0)["name"], "web");
  cluster_.Patch("pods/default/stray", "{metadata: {labels: {app: other}}}");
  ASSERT_THAT(Pods(), SizeIs(2));
  EXPECT_TRUE(Pods()[0]["metadata"]["ownerReferences"].is_null());
}

TEST_F(WorkloadsTest, ScalingDownTakesThePodsThatDoNotRunFirst) {
  CreateSet(1);
  const Json running = Pods().at(0)["metadata"]["name"];
  cluster_.Patch("nodes//one", "{spec: {unschedulable: true}}");
  cluster_.Patch(kSet, "{spec: {replicas: 9}}");
  ASSERT_THAT(Pods(), SizeIs(9));
  cluster_.Patch(kSet, "{spec: {replicas: 1}}");
  ASSERT_THAT(Pods(), SizeIs(1));
  EXPECT_EQ(Pods()[0]["metadata"]["name"], running);
}

TEST_F(WorkloadsTest, APodIsAvailableOnlyAfterMinReadySeconds) {
  CreateSet(1, "minReadySeconds: 10, ");
  cluster_.Advance(8s);
  EXPECT_EQ(std::pair(Status()["readyReplicas"].integer(), Status()["availableReplicas"].integer()),
            std::pair(1L, 0L));
  cluster_.Advance(1s);
  EXPECT_EQ(Status()["availableReplicas"], 1);
}

TEST_F(WorkloadsTest, ARefusedTemplateIsReportedAndRetriedWithoutSpinning) {
  CreateSet(2'000'000'000, "", "serviceAccountName: missing, ");
  EXPECT_THAT(Status()["conditions"].items().at(0)["message"].text(),
              testing::HasSubstr("serviceaccount \"missing\" not found"));
  const Revision quiet = cluster_.state().revision();
  cluster_.Advance(20min);
  EXPECT_EQ(cluster_.state().revision(), quiet);

  cluster_.Patch(kSet, "{spec: {replicas: 2}}");
  cluster_.Settle();
  cluster_.Create("{kind: ServiceAccount, metadata: {name: missing}}");
  cluster_.Advance(5min);
  EXPECT_THAT(Pods(), SizeIs(2));
  EXPECT_TRUE(Status()["conditions"].is_null());
}

TEST_F(WorkloadsTest, DependentsFollowThePolicyOfDeletion) {
  CreateSet(2);
  cluster_.Delete(kSet, Propagation::kOrphan);
  ASSERT_THAT(Pods(), SizeIs(2));
  EXPECT_TRUE(cluster_.Get(kSet).is_null());

  CreateSet(2);
  const std::string held = "pods/default/" + Pods()[0]["metadata"]["name"].text();
  cluster_.Patch(held, "{metadata: {finalizers: [x.io/hold]}}");
  cluster_.Delete(kSet, Propagation::kForeground);
  EXPECT_THAT(Pods(), SizeIs(1));
  EXPECT_FALSE(cluster_.Get(kSet).is_null());
  cluster_.Patch(held, "{metadata: {finalizers: null}}");
  EXPECT_THAT(Pods(), IsEmpty());
  EXPECT_TRUE(cluster_.Get(kSet).is_null());

  CreateSet(2);
  cluster_.Delete(kSet);
  EXPECT_THAT(Pods(), IsEmpty());
}

TEST_F(WorkloadsTest, AnOwnerOfAnUnknownKindCountsAsPresent) {
  cluster_.Create(
      "{kind: ConfigMap, metadata: {name: c, ownerReferences: [{apiVersion: x.io/v1, kind: X, "
      "name: x, uid: u}]}}");
  cluster_.Settle();
  EXPECT_FALSE(cluster_.Get("configmaps/default/c").is_null());
}

TEST_F(WorkloadsTest, ANamespacesFurnitureIsPutBack) {
  cluster_.Settle();
  cluster_.Delete("serviceaccounts/default/default");
  cluster_.Patch("configmaps/default/kube-root-ca.crt", "{data: {ca.crt: forged}}");
  cluster_.Settle();
  EXPECT_THAT(cluster_.List("serviceaccounts/"), SizeIs(1));
  EXPECT_EQ(cluster_.Get("configmaps/default/kube-root-ca.crt")["data"],
            Yaml("{ca.crt: authority}"));
}

}  // namespace
}  // namespace muster
