#include "store/base/text.h"
#include "support.h"

namespace muster {
namespace {

class AutoscalerTest : public testing::Test {
 protected:
  AutoscalerTest() {
    cluster_.Create(
        "{kind: Node, metadata: {name: node}, status: {capacity: {cpu: 99, pods: 99, memory: "
        "99Gi}}}");
    cluster_.Create(R"({apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {
        replicas: 2, selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}},
        spec: {containers: [{name: c, image: i, resources: {requests: {cpu: 100m}}}]}}}})");
    cluster_.Advance(6min);
  }

  void Autoscale(std::string_view more) {
    cluster_.Create(
        Concat("{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: "
               "{name: web}, spec: {maxReplicas: 10, scaleTargetRef: {apiVersion: "
               "apps/v1, kind: Deployment, name: web}, ",
               more, "}}"));
    cluster_.Settle();
  }

  // Spreads the load over the pods that there are.
  void Load(int64_t cpu_millis) {
    const std::vector<ObjectPtr> pods = cluster_.state().List("pods/");
    for (const ObjectPtr& pod : pods) {
      cluster_.Patch(pod->key,
                     fmt::format("{{metadata: {{annotations: {{muster/cpu-usage: {}m}}}}}}",
                                 cpu_millis / std::ssize(pods)));
    }
  }

  int64_t replicas() {
    return cluster_.Get("deployments.apps/default/web")["spec"]["replicas"].integer();
  }

  std::vector<std::string> Reasons() {
    const Json status = cluster_.Get("horizontalpodautoscalers.autoscaling/default/web")["status"];
    std::vector<std::string> reasons;
    for (const Json& each : status["conditions"].items()) reasons.push_back(each["reason"].text());
    return reasons;
  }

  TestCluster cluster_{{"all"}, /*simulates=*/true};
};

TEST_F(AutoscalerTest, GrowsAtOnceAndShrinksAfterFiveMinutes) {
  Load(480);
  Autoscale("");
  EXPECT_EQ(replicas(), 4);
  EXPECT_THAT(Reasons(),
              testing::ElementsAre("SucceededRescale", "ValidMetricFound", "ScaleUpLimit"));
  Load(480);
  cluster_.Advance(1min);
  EXPECT_EQ(replicas(), 6);
  Load(60);
  cluster_.Advance(4min);
  EXPECT_EQ(replicas(), 6);
  cluster_.Advance(2min);
  EXPECT_EQ(replicas(), 1);
}

TEST_F(AutoscalerTest, ASteadyLoadWithinTheToleranceWritesNothing) {
  Load(174);
  Autoscale("");
  const Revision before = cluster_.state().revision();
  cluster_.Advance(20min);
  EXPECT_EQ(replicas(), 2);
  EXPECT_EQ(cluster_.state().revision(), before);
}

TEST_F(AutoscalerTest, APolicyPacesIt) {
  Load(2000);
  Autoscale("behavior: {scaleUp: {policies: [{type: Pods, value: 1, periodSeconds: 60}]}}");
  EXPECT_EQ(replicas(), 3);
  cluster_.Advance(50s);
  EXPECT_EQ(replicas(), 3);
  cluster_.Advance(30s);
  EXPECT_EQ(replicas(), 4);
}

TEST_F(AutoscalerTest, MemoryCountsByItsAverage) {
  Autoscale(
      "metrics: [{type: Resource, resource: {name: memory, target: {type: AverageValue, "
      "averageValue: 700Ki}}}]");
  EXPECT_EQ(replicas(), 3);
}

TEST_F(AutoscalerTest, AMetricThatCannotBeReadShrinksNothingAndIsReportedOnce) {
  Autoscale(
      "metrics: [{type: Resource, resource: {name: memory, target: {type: Utilization, "
      "averageUtilization: 50}}}]");
  const Revision before = cluster_.state().revision();
  cluster_.Advance(20min);
  EXPECT_EQ(cluster_.state().revision(), before);
  EXPECT_THAT(Reasons(), testing::ElementsAre("SucceededGetScale", "FailedGetResourceMetric"));
}

}  // namespace
}  // namespace muster
