#include "controller/roster.h"

#include <array>
#include <functional>

#include "controller/aggregation/trust.h"
#include "controller/autoscaling/autoscaler.h"
#include "controller/housekeeping/housekeeping.h"
#include "controller/housekeeping/policies.h"
#include "controller/nodes/lifecycle.h"
#include "controller/nodes/nodes.h"
#include "controller/scheduler/scheduler.h"
#include "controller/simulation/simulation.h"
#include "controller/volumes/volumes.h"
#include "controller/workloads/workloads.h"
#include "store/base/text.h"

namespace muster {
namespace {

constexpr std::string_view kNodeLifecycle = "node-lifecycle";
constexpr std::string_view kTaintEviction = "taint-eviction";
constexpr std::string_view kPodCollector = "pod-garbage-collector";

struct Row {
  std::string_view name;
  std::function<std::unique_ptr<Controller>(std::string_view name)> make;
};

// They take turns in this order, so each comes after those whose work it needs. Rows that
// share a name are switched together.
std::vector<Row> Rows(const RosterOptions& options, const Vigil& vigil) {
  const auto with_vigil = [&](auto make) {
    return [make, &vigil](std::string_view name) { return make(name, vigil); };
  };
  return {
      {"serviceaccount", MakeServiceAccountController},
      {"serviceaccount-token",
       [&](std::string_view name) {
         return MakeTokenController(name, options.root_ca_pem, options.sign_token);
       }},
      {"csrapproving", MakeCertificateApprover},
      {"csrsigning",
       [&](std::string_view name) {
         return MakeCertificateSigner(name, options.sign_certificate);
       }},
      {"csrcleaner", MakeCertificateRequestCleaner},
      {"clusterrole-aggregation", MakeRoleAggregator},
      {"root-ca-publisher",
       [&](std::string_view name) { return MakeRootCaPublisher(name, options.root_ca_pem); }},
      {kNodeLifecycle,
       [](std::string_view name) { return MakeConditionTainter(name, NodeScope::kAllNodes); }},
      {kNodeLifecycle,
       [&](std::string_view name) { return MakeHeartbeatMonitor(name, vigil, options.simulates); }},
      {kNodeLifecycle, with_vigil(MakeFailureTainter)},
      {kNodeLifecycle, MakePodReadinessMarker},
      {kNodeLifecycle,
       [&](std::string_view name) { return MakeNodeAnnouncer(name, options.simulates); }},
      {"node-ipam",
       [&](std::string_view name) {
         return MakePodRangeAllocator(name, options.nodes.pod_ranges);
       }},
      {kTaintEviction, with_vigil(MakeTaintEvictor)},
      {kPodCollector, with_vigil(MakeStrandedPodCollector)},
      {kPodCollector, MakeFinishedPodCollector},
      {"resourcequota", MakeQuotaController},
      {"horizontalpodautoscaling",
       [&](std::string_view name) { return MakeAutoscaler(name, options.meter); }},
      {"deployment", MakeDeploymentController},
      {"statefulset", MakeStatefulSetController},
      {"daemonset", MakeDaemonSetController},
      {"cronjob", MakeCronJobController},
      {"job", MakeJobController},
      {"job", MakeJobPodReleaser},
      {"ttl-after-finished", MakeFinishedJobCollector},
      {"replicationcontroller", MakeReplicationController},
      {"replicaset", MakeReplicaSetController},
      {"ephemeral-volume", MakeEphemeralVolumeController},
      {"persistentvolume-binder", MakeVolumeBinder},
      {kSchedulerName, [](std::string_view) { return std::make_unique<Scheduler>(); }},
      {"disruption", MakeDisruptionController},
      {"endpoint", MakeEndpointsController},
      {"endpointslice", MakeEndpointSliceController},
      {"endpointslicemirroring", MakeEndpointsMirror},
      {"garbage-collector", MakeGarbageCollector},
      {"volume-protection", MakeVolumeProtection},
      {"namespace", MakeNamespaceController},
  };
}

bool IsSelected(const std::vector<std::string>& selection, std::string_view name) {
  if (Contains(selection, Concat("-", name))) return false;
  return Contains(selection, name) || Contains(selection, "*") || Contains(selection, "all") ||
         std::ranges::all_of(selection,
                             [](const std::string& each) { return each.starts_with('-'); });
}

}  // namespace

std::vector<std::string_view> ControllerNames() {
  std::vector<std::string_view> names;
  for (const Row& row : Rows({}, Vigil({}))) {
    if (!Contains(names, row.name)) names.push_back(row.name);
  }
  return names;
}

absl::Status CheckControllerSelection(const std::vector<std::string>& selection) {
  for (std::string_view word : selection) {
    if (IsOneOf(word, {"none", "all", "*"})) continue;
    ConsumePrefix(word, "-");
    if (!Contains(ControllerNames(), word))
      return BadInput("--controllers: there is no controller {}; the names are {}", Quoted(word),
                      Join(ControllerNames(), ", "));
  }
  return absl::OkStatus();
}

Controllers MakeControllers(const RosterOptions& options) {
  Controllers controllers;
  // Minions and simulated nodes must be able to take pods whatever is selected.
  if (!IsSelected(options.selection, kNodeLifecycle)) {
    controllers.push_back(MakeConditionTainter(
        kNodeLifecycle, options.simulates ? NodeScope::kAllNodes : NodeScope::kMinions));
  }
  auto vigil = std::make_unique<Vigil>(options.nodes.disk_is_full);
  for (const Row& row : Rows(options, *vigil)) {
    if (IsSelected(options.selection, row.name)) controllers.push_back(row.make(row.name));
  }
  // It looks at the time every second, which is wasted if nobody asks it.
  if (std::ranges::any_of(std::array{kNodeLifecycle, kTaintEviction, kPodCollector},
                          std::bind_front(IsSelected, options.selection)))
    controllers.insert(controllers.begin(), std::move(vigil));
  if (options.simulates) {
    controllers.push_back(MakeNodeSimulator("simulated-nodes"));
    controllers.push_back(MakePodSimulator("simulator"));
    controllers.push_back(MakeVolumeSimulator("simulated-volumes"));
    controllers.push_back(MakeLoadBalancerSimulator("simulated-load-balancers"));
  }
  if (!options.api_address.cluster_ip.empty()) {
    controllers.push_back(MakeApiServiceKeeper("kubernetes-service", options.api_address));
    controllers.push_back(MakeAggregationTrust("aggregation-trust", options.root_ca_pem));
  }
  controllers.push_back(MakeDefinitionKeeper("custom-resource-definitions"));
  controllers.push_back(MakeViewKeeper("conversion"));
  controllers.push_back(MakeEventExpiry("event-expiry"));
  return controllers;
}

}  // namespace muster
