// What the scheduler's tests share.
#pragma once

#include <functional>

#include "controller/replay/check.h"
#include "controller/scheduler/scheduler.h"
#include "store/base/text.h"
#include "store/codec/json_text.h"
#include "support.h"

namespace muster {

// Each part is YAML members without braces. `spec` and `container` end in a comma.
struct PodParts {
  std::string limits;
  std::string priority_class;
  std::string labels;
  std::string spec;
  std::string container;
};

// The pod tolerates the taint of a new node.
std::string PodManifest(std::string_view name, const PodParts& parts = {});
std::string NodeManifest(std::string_view name, std::string_view capacity,
                         std::string_view labels = "");
std::string PriorityManifest(std::string_view name, int value, std::string_view more = "");

inline constexpr std::string_view kGroupLabel = "scheduling.x-k8s.io/pod-group";
inline constexpr std::string_view kMinimumLabel = "pod-group.scheduling.sigs.k8s.io/min-available";

// Makes `profile`, in YAML, the only one. Without any, the policy is the default.
void SetSchedulerProfile(TestCluster& cluster, std::string_view profile);

// `events` must start at the first revision.
ReplayCheck Replay(const std::vector<Event>& events);

// Gives the scheduler a few seconds, after which it must write nothing more.
void ExpectToComeToRest(TestCluster& cluster);

// Runs the usual seeds, or those of MUSTER_SEEDS=FIRST-LAST, until one fails.
void ForEachSeed(const std::function<void(int seed)>& run);

// A cluster with a scheduler, and the priority classes `low`, `high` and `top`.
class SchedulerFixture : public testing::Test {
 protected:
  SchedulerFixture();

  void AddNode(std::string_view name, std::string_view capacity, std::string_view labels = "") {
    cluster_.Create(NodeManifest(name, capacity, labels));
  }
  void AddPod(std::string_view name, const PodParts& parts = {}) {
    cluster_.Create(PodManifest(name, parts));
  }
  void AddBoundPod(std::string_view name, std::string_view node, PodParts parts = {});
  void RemovePod(std::string_view name) { cluster_.Delete(Concat("pods/default/", name)); }

  // These first give the scheduler time to act.
  Json Settled(std::string_view pod);
  std::string NodeOf(std::string_view pod) { return Settled(pod)["spec"]["nodeName"].text(); }
  std::string NomineeOf(std::string_view pod) {
    return Settled(pod)["status"]["nominatedNodeName"].text();
  }
  std::string WhyNot(std::string_view pod);
  std::vector<std::string> Terminating();

  // The pods that the scheduler wrote in each of its transactions since the last call.
  std::vector<std::vector<std::string>> TakeTransactions();

  TestCluster cluster_{{"scheduler"}};
};

}  // namespace muster
