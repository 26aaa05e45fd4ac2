#include "cmd/server/duties.h"

#include "apiserver/auth/tokens.h"
#include "apiserver/proxy/address_guard.h"
#include "cmd/server/kubelet_polling.h"
#include "controller/aggregation/availability.h"
#include "controller/metering/usage_recorder.h"
#include "controller/nodes/prober.h"
#include "controller/roster.h"
#include "controller/simulation/simulation.h"

namespace muster {

// A new replica serves before it has the log, which says whether the cluster is simulated.
class Duties::ChosenMeter final : public Meter {
 public:
  std::optional<NodeReading> ReadNode(const Object& node, const State& state,
                                      WallTime now) const override {
    return chosen().ReadNode(node, state, now);
  }
  std::optional<PodReading> ReadPod(const Object& pod, WallTime now) const override {
    return chosen().ReadPod(pod, now);
  }

  std::atomic<bool> simulates = false;
  KubeletMeter kubelets;

 private:
  const Meter& chosen() const { return simulates ? *simulated_ : kubelets; }

  const std::shared_ptr<const Meter> simulated_ = MakeSimulatedMeter();
};

Duties::Duties(const ServeOptions& options, const ServerIdentity& identity)
    : options_(options), identity_(identity), meter_(std::make_shared<ChosenMeter>()) {}

absl::StatusOr<std::shared_ptr<CloudSource>> Duties::Check(const ServeOptions& options) {
  RETURN_IF_ERROR(CheckControllerSelection(options.controllers));
  RETURN_IF_ERROR(FilterByName(nullptr, options.minions.name_pattern).status());
  RETURN_IF_ERROR(options.pod_ranges.Check());
  if (options.minions.cloud.provider.empty()) return nullptr;
  ASSIGN_OR_RETURN(CloudSource cloud, OpenCloud(options.minions.cloud));
  return std::make_shared<CloudSource>(std::move(cloud));
}

Controllers Duties::MakeControllers(bool simulates, std::function<bool()> disk_is_full) {
  meter_->simulates = simulates;
  NodeOptions nodes = {options_.pod_ranges, std::move(disk_is_full)};
  nodes.pod_ranges.reserved = options_.rules.service_range;
  const auto sign = [key = identity_.token_key()](const Object& account, const Object& secret) {
    return IssueToken(*key, State(), account, {.bound = &secret});
  };
  const Authority& authority = identity_.authority();
  Controllers controllers = muster::MakeControllers(
      {options_.controllers, simulates, authority.CertificatePem(), sign,
       std::bind_front(&Authority::Sign, &authority), nodes, meter_, identity_.api_address()});
  if (options_.resources.sets_initial)
    controllers.push_back(MakeUsageRecorder("usage-recorder", meter_));
  return controllers;
}

absl::Status Duties::Start(Store& store, ApiServer& api, CloudSource* cloud) {
  MinionOptions minions = options_.minions;
  minions.sync.source_means_ready = meter_->simulates || !options_.checks_minion_health;
  ASSIGN_OR_RETURN(std::unique_ptr<MinionKeeper> keeper, MinionKeeper::Create(minions, store));
  if (!minions.cloud.provider.empty()) {
    ASSIGN_OR_RETURN(CloudSource opened,
                     cloud != nullptr ? std::move(*cloud) : OpenCloud(minions.cloud));
    RETURN_IF_ERROR(keeper->AddCloud(std::move(opened)));
  }
  keeper->Start();
  api_service_checks_ = StartCheckingApiServices(store, [this] {
    const Credentials own = identity_.ForExtensions();
    return std::pair(own.CertificatePem(), own.KeyPem());
  });
  if (!meter_->simulates)
    kubelet_polling_ = PollKubelets(store, api, meter_->kubelets, options_.metric_resolution);
  if (!minions.sync.source_means_ready) {
    prober_ = StartProbing(store, [this] {
      const Credentials own = identity_.ForKubelets();
      return ProbeAccess{
          own.CertificatePem(), own.KeyPem(),
          [server = OwnEndpoint::AtPort(identity_.port())](std::string_view ip, uint16_t port) {
            return ObjectionToAddress(ip, port, /*may_be_local=*/true, server).empty();
          }};
    });
  }
  const std::scoped_lock lock(keeper_mutex_);
  keeper_ = std::move(keeper);
  return absl::OkStatus();
}

void Duties::Stop() {
  kubelet_polling_ = {};
  prober_ = {};
  api_service_checks_ = {};
  std::unique_lock lock(keeper_mutex_);
  const std::shared_ptr<MinionKeeper> keeper = std::move(keeper_);
  lock.unlock();
}

std::shared_ptr<const Meter> Duties::meter() const { return meter_; }

std::shared_ptr<MinionKeeper> Duties::keeper() const {
  const std::scoped_lock lock(keeper_mutex_);
  return keeper_;
}

}  // namespace muster
