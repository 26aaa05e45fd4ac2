#include "scheduler_fixture.h"

#include <cstdlib>

#include "controller/scheduler/policy/policy_file.h"
#include "reference/world.h"
#include "store/schema/proto/internal.pb.h"
#include "store/state/settings.h"

namespace muster {

std::string PodManifest(std::string_view name, const PodParts& parts) {
  return Concat("{kind: Pod, metadata: {name: ", name, ", labels: {", parts.labels, "}}, spec: {",
                parts.spec, "priorityClassName: '", parts.priority_class,
                "', tolerations: [{key: node.kubernetes.io/not-ready, operator: Exists}], ",
                "containers: [{", parts.container, "name: c, image: x, resources: {limits: {",
                parts.limits, "}}}]}}");
}

std::string NodeManifest(std::string_view name, std::string_view capacity,
                         std::string_view labels) {
  return Concat("{kind: Node, metadata: {name: ", name, ", labels: {", labels,
                "}}, status: {capacity: {", capacity, "}}}");
}

std::string PriorityManifest(std::string_view name, int value, std::string_view more) {
  return fmt::format(
      "{{kind: PriorityClass, apiVersion: scheduling.k8s.io/v1, metadata: {{name: {}}}, "
      "value: {}, {}}}",
      name, value, more);
}

void SetSchedulerProfile(TestCluster& cluster, std::string_view profile) {
  const absl::StatusOr<std::string> policy = CanonicalPolicy(
      Concat("{apiVersion: kubescheduler.config.k8s.io/v1, kind: KubeSchedulerConfiguration, "
             "profiles: [",
             profile, "]}"));
  ASSERT_EQ(policy.status(), absl::OkStatus());
  internal::Settings settings;
  settings.mutable_metadata()->set_name("cluster");
  settings.set_scheduler_rules(kSchedulerRules);
  settings.set_scheduler_config(*policy);
  const bool exists = cluster.state().Find(kSettingsKey) != nullptr;
  cluster.Write(exists ? UpdateRequest(settings) : CreateRequest(settings));
}

ReplayCheck Replay(const std::vector<Event>& events) {
  const ScratchFolder folder;
  const auto log = Log::Open(folder.path()).value();
  EXPECT_EQ(log->Append(events), absl::OkStatus());
  return CheckReplay(*log, log->Recover().value().state).value();
}

void ExpectToComeToRest(TestCluster& cluster) {
  cluster.Advance(3s);
  const Revision settled = cluster.state().revision();
  cluster.Advance(2s);
  EXPECT_EQ(cluster.state().revision(), settled) << "the scheduler goes on writing";
}

void ForEachSeed(const std::function<void(int seed)>& run) {
  const char* const range = std::getenv("MUSTER_SEEDS");  // NOLINT(concurrency-mt-unsafe)
  const auto [first, last] = Cut(range != nullptr ? range : "", '-');
  for (int seed = ParseInteger<int>(first).value_or(0);
       seed <= ParseInteger<int>(last).value_or(kSeeds - 1) && !testing::Test::HasFailure();
       ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    run(seed);
  }
}

SchedulerFixture::SchedulerFixture() {
  cluster_.Create(PriorityManifest("low", -10));
  cluster_.Create(PriorityManifest("high", 10));
  cluster_.Create(PriorityManifest("top", 1'000'000'000));
}

void SchedulerFixture::AddBoundPod(std::string_view name, std::string_view node, PodParts parts) {
  parts.spec += Concat("nodeName: ", node, ", ");
  AddPod(name, parts);
}

Json SchedulerFixture::Settled(std::string_view pod) {
  cluster_.Advance(3s);
  return cluster_.Get(Concat("pods/default/", pod));
}

std::string SchedulerFixture::WhyNot(std::string_view pod) {
  return reference::ConditionOf(Settled(pod), "PodScheduled")["message"].text();
}

std::vector<std::string> SchedulerFixture::Terminating() {
  cluster_.Advance(3s);
  std::vector<std::string> names;
  for (const ObjectPtr& pod : cluster_.state().List("pods/")) {
    if (pod->metadata().is_terminating()) names.emplace_back(pod->name());
  }
  return names;
}

std::vector<std::vector<std::string>> SchedulerFixture::TakeTransactions() {
  cluster_.Advance(3s);
  std::vector<std::vector<std::string>> transactions;
  std::vector<std::string> pods;
  for (const Event& event : cluster_.core().TakeEvents()) {
    if (event.actor.IsController(kSchedulerName) && event.object->Is("pods"))
      pods.emplace_back(event.object->name());
    if (!event.continues && !pods.empty()) transactions.push_back(std::exchange(pods, {}));
  }
  return transactions;
}

}  // namespace muster
