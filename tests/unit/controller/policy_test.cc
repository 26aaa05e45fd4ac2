#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "controller/scheduler/policy/policy_file.h"
#include "store/base/text.h"

namespace muster {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string Config(std::string_view rest) {
  return Concat("apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\n",
                rest);
}

std::string Plugins(std::string_view sets) {
  return Config(Concat("profiles: [{plugins: {", sets, "}}]"));
}

std::string Args(std::string_view plugin, std::string_view args) {
  return Config(Concat("profiles: [{pluginConfig: [{name: ", plugin, ", args: {", args, "}}]}]"));
}

std::string Shape(std::string_view points) {
  return Args("NodeResourcesFit", Concat("scoringStrategy: {type: RequestedToCapacityRatio, ",
                                         "requestedToCapacityRatio: {shape: [", points, "]}}"));
}

// Goes by way of the canonical text, as the server does.
Profile ProfileOf(const std::string& config) {
  const std::string canonical = CanonicalPolicy(config).value();
  if (!canonical.empty()) {
    EXPECT_EQ(CanonicalPolicy(canonical).value(), canonical);
  }
  return ParsePolicy(canonical).value().profiles.at(0);
}

TEST(PolicyTest, WhatChangesNoDecisionIsTheDefault) {
  for (const std::string& config : {
           Config(""),
           Config("profiles: []\nextenders: []\nparallelism: 4\npercentageOfNodesToScore: 5"),
           Config("leaderElection: {leaderElect: no, leaseDuration: 1m0s}\nclientConnection:"),
           Config("profiles: [{schedulerName: default-scheduler}]"),
           Plugins("multiPoint: {enabled: [{name: TaintToleration, weight: 3}]}"),
           Plugins("filter: {enabled: [{name: InterPodAffinity}], disabled: [{name: EBSLimits}]}"),
           Plugins("queueSort: {enabled: [{name: Coscheduling}], disabled: [{name: '*'}]}"),
           Plugins("score: {enabled: [{name: VolumeBinding, weight: 4}]}"),
           Args("NodeResourcesFit",
                "scoringStrategy: {type: LeastAllocated, "
                "resources: [{name: cpu, weight: 1.0}, {name: memory}]}"),
           Args("DefaultPreemption", "kind: DefaultPreemptionArgs, minCandidateNodesAbsolute: 3"),
           Args("Coscheduling", "permitWaitingTimeSeconds: 10"),
           Args("NodeAffinity", "addedAffinity: {}"),
       }) {
    EXPECT_EQ(CanonicalPolicy(config), absl::StatusOr<std::string>("")) << config;
  }
}

TEST(PolicyTest, MergesPluginsAsKubernetesDoes) {
  const struct {
    std::string_view name, sets;
    bool filters;
    int32_t weight;
  } cases[] = {
      {"untouched", "", true, 3},
      {"off everywhere", "multiPoint: {disabled: [{name: TaintToleration}]}", false, 0},
      {"filter off", "filter: {disabled: [{name: TaintToleration}]}", false, 3},
      {"all scores off", "score: {disabled: [{name: '*'}]}", true, 0},
      {"named without a weight", "multiPoint: {enabled: [{name: TaintToleration}]}", true, 1},
      {"enabled beats disabled",
       "score: {disabled: [{name: '*'}], enabled: [{name: TaintToleration, weight: 9}]}", true, 9},
      {"score beats multiPoint",
       "multiPoint: {enabled: [{name: TaintToleration, weight: 5}]}, "
       "score: {enabled: [{name: TaintToleration, weight: 7}]}",
       true, 7},
      {"built up from nothing",
       "multiPoint: {disabled: [{name: '*'}], enabled: [{name: PrioritySort}, "
       "{name: DefaultBinder}]}, filter: {enabled: [{name: TaintToleration}]}",
       true, 0},
  };
  for (const auto& c : cases) {
    const Profile profile = ProfileOf(Plugins(c.sets));
    EXPECT_EQ(profile.Runs(Plugin::kTaintToleration), c.filters) << c.name;
    EXPECT_EQ(profile.WeightOf(Plugin::kTaintToleration), c.weight) << c.name;
  }
}

TEST(PolicyTest, SwitchesOffPreemptionAndGangsApart) {
  const Profile meek = ProfileOf(Plugins("postFilter: {disabled: [{name: '*'}]}"));
  EXPECT_FALSE(meek.Runs(Plugin::kDefaultPreemption));
  EXPECT_TRUE(meek.Runs(Plugin::kCoscheduling));
  const Profile single = ProfileOf(Plugins("multiPoint: {disabled: [{name: Coscheduling}]}"));
  EXPECT_TRUE(single.Runs(Plugin::kDefaultPreemption));
  EXPECT_FALSE(single.Runs(Plugin::kCoscheduling));
}

TEST(PolicyTest, DrawsTheShapeBetweenItsPoints) {
  const Profile profile = ProfileOf(Shape(
      "{utilization: 10, score: 2}, {utilization: 40, score: 10}, {utilization: 70, score: 0}"));
  EXPECT_EQ(profile.strategy, Profile::Strategy::kRequestedToCapacityRatio);
  std::vector<int32_t> scores;
  for (const int use : {0, 10, 11, 40, 41, 70, 100}) scores.push_back(profile.score_by_use.at(use));
  EXPECT_THAT(scores, ElementsAre(20, 20, 22, 100, 97, 0, 0));
}

TEST(PolicyTest, ReadsArguments) {
  EXPECT_THAT(
      ProfileOf(Args("NodeResourcesFit", "ignoredResources: [b/x, a/x, b/x]")).ignored_resources,
      ElementsAre("a/x", "b/x"));
  EXPECT_THAT(ProfileOf(Args("NodeResourcesBalancedAllocation", "resources: [{name: a/x}]"))
                  .balanced_resources,
              ElementsAre("a/x"));
  EXPECT_EQ(
      ProfileOf(Args("InterPodAffinity", "hardPodAffinityWeight: 0")).hard_pod_affinity_weight, 0);
  EXPECT_THAT(ProfileOf(Args("PodTopologySpread", "defaultingType: List")).default_spread,
              testing::Optional(testing::IsEmpty()));
}

TEST(PolicyTest, TheOrderOfProfilesDoesNotMatter) {
  const auto canonical =
      CanonicalPolicy(Config("profiles: [{schedulerName: b}, {schedulerName: a}]"));
  EXPECT_EQ(canonical,
            CanonicalPolicy(Config("profiles: [{schedulerName: a}, {schedulerName: b}]")));
  const Policy policy = ParsePolicy(canonical.value()).value();
  EXPECT_NE(policy.Find("b"), nullptr);
  EXPECT_EQ(policy.Find(kDefaultScheduler), nullptr);
}

TEST(PolicyTest, RefusesByName) {
  const std::pair<std::string, std::string_view> cases[] = {
      {"", "found 0"},
      {"kind: ConfigMap", "kind: must be KubeSchedulerConfiguration"},
      {"{kind: KubeSchedulerConfiguration, apiVersion: v1beta3}", "apiVersion: must be"},
      {Config("extenders: [{urlPrefix: x}]"), "extenders: "},
      {Config("profile: []"), "profile: unknown field"},
      {Config("profiles: []\nprofiles: []"), "profiles"},
      {Config("profiles: {}"), "profiles: must be a list, not a map"},
      {Config("percentageOfNodesToScore: 101"), "from 0 to 100, not 101"},
      {Config("profiles: [{schedulerName: a}, {}]"), "profiles[1].schedulerName: is required"},
      {Config("profiles: [{schedulerName: a}, {schedulerName: a}]"), "listed twice"},
      {Plugins("score: {enabled: [{name: Trimaran}]}"),
       R"(profiles[0].plugins.score.enabled[0].name: Muster has no plugin "Trimaran")"},
      {Plugins("score: {disabled: [{name: ImageLocalty}]}"), "ImageLocalty"},
      {Plugins("score: {enabled: [{name: NodePorts}]}"), "NodePorts does not run at score"},
      {Plugins("score: {enabled: [{name: ImageLocality, weight: -1}]}"), "enabled[0].weight"},
      {Plugins("preFilter: {disabled: [{name: NodePorts}]}"), "preFilter: NodePorts must run"},
      {Plugins("bind: {disabled: [{name: '*'}]}"), "DefaultBinder is required"},
      {Args("NodeResourcesFit", "scoringStrategy: {type: Most}"), "scoringStrategy.type"},
      {Args("NodeResourcesFit", "ignoredResourceGroups: [a/b]"), "ignoredResourceGroups[0]"},
      {Args("NodeResourcesFit", "kind: NodeAffinityArgs"), "args.kind"},
      {Shape(""), "needs at least one point"},
      {Shape("{utilization: 5}, {utilization: 5}"), "shape[1].utilization"},
      {Shape("{score: 11}"), "shape[0].score"},
      {Args("NodeResourcesBalancedAllocation", "resources: [{name: cpu, weight: 2}]"), "weight"},
      {Args("PodTopologySpread", "defaultConstraints: [{}]"), "must be List"},
      {Args("VolumeBinding", "shape: [{score: 1}]"), "args.shape"},
      {Args("NodeAffinity", "addedAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {}}"),
       "addedAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms"},
  };
  for (const auto& [config, message] : cases)
    EXPECT_THAT(std::string(MessageOf(CanonicalPolicy(config).status())), HasSubstr(message));
}

}  // namespace
}  // namespace muster
