#include "cmd/server/instance.h"

#include <spdlog/spdlog.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <condition_variable>
#include <cstdlib>
#include <thread>

#include "apiserver/auth/tokens.h"
#include "apiserver/proxy/address_guard.h"
#include "cmd/server/api_address.h"
#include "cmd/server/bootstrap.h"
#include "cmd/server/extensions.h"
#include "cmd/server/kubelet_polling.h"
#include "cmd/server/source_gauges.h"
#include "controller/metering/usage_recorder.h"
#include "controller/nodes/prober.h"
#include "controller/roster.h"
#include "controller/scheduler/policy/policy_file.h"
#include "controller/simulation/simulation.h"
#include "store/base/text.h"
#include "store/engine/disk.h"
#include "store/log/revision_jump.h"
#include "store/log/verify.h"
#include "store/state/recording.h"

namespace muster {
namespace {

// The core and the log have a thread each, so a small machine gets one for the API.
int ApiThreads() {
  return std::clamp(static_cast<int>(std::thread::hardware_concurrency()) / 2, 1, 16);
}

std::vector<std::string> ServerNames(const ServeOptions& options, const Listener& listener) {
  std::vector<std::string> names = {"localhost",
                                    "127.0.0.1",
                                    "::1",
                                    std::string(Cut(listener.host(), '%').first),
                                    FormatIpv4(options.rules.service_range.first + 1),
                                    "kubernetes",
                                    "kubernetes.default",
                                    "kubernetes.default.svc",
                                    "kubernetes.default.svc.cluster.local"};
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  if (const std::string name = Lower(host.data()); CheckDnsSubdomain(name).empty())
    names.push_back(name);
  if (std::string ip = FindApiAddress(options, listener).ip; !ip.empty())
    names.push_back(std::move(ip));
  if (!options.advertise_address.empty()) names.push_back(options.advertise_address);
  names.insert(names.end(), options.more_names.begin(), options.more_names.end());
  return names;
}

Credentials ForKubelets(const Authority& authority) {
  return authority.IssueForClient({.name = std::string(kKubeletClientName)});
}

std::string UrlOf(const Listener& listener) {
  const std::string host = listener.host() == "0.0.0.0" ? "127.0.0.1"
                           : listener.host() == "::"    ? "::1"
                                                        : listener.host();
  return Has(host, ":") ? fmt::format("https://[{}]:{}", host, listener.port())
                        : fmt::format("https://{}:{}", host, listener.port());
}

ProbeAccess ForProbes(const Authority& authority, uint16_t own_port) {
  const Credentials own = ForKubelets(authority);
  return {own.CertificatePem(), own.KeyPem(),
          [server = OwnEndpoint::AtPort(own_port)](std::string_view ip, uint16_t port) {
            return ObjectionToAddress(ip, port, /*is_kubelet=*/true, server).empty();
          }};
}

}  // namespace

User Administrator() { return {"admin", {std::string(kMastersGroup)}}; }

absl::StatusOr<std::filesystem::path> DataFolderPath(const std::string& given) {
  if (!given.empty()) return given;
  if (const std::string_view state = Environment("XDG_STATE_HOME"); !state.empty())
    return std::filesystem::path(state) / "muster";
  if (const std::string_view home = Environment("HOME"); !home.empty())
    return std::filesystem::path(home) / ".local/state/muster";
  return BadInput("give --data-dir, since neither XDG_STATE_HOME nor HOME is set");
}

void RaiseFileLimit() {
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

absl::StatusOr<std::unique_ptr<Instance>> Instance::Serve(const ServeOptions& options) {
  // What can be wrong with the flags comes first, so that a failed start leaves no folder behind.
  RETURN_IF_ERROR(CheckControllerSelection(options.controllers));
  RETURN_IF_ERROR(FilterByName(nullptr, options.minions.name_pattern).status());
  RETURN_IF_ERROR(options.pod_ranges.Check());
  std::optional<std::string> policy;
  if (options.scheduler_config) {
    ASSIGN_OR_RETURN(policy, ReadSchedulerConfig(*options.scheduler_config));
  }
  ASSIGN_OR_RETURN(Cors cors, Cors::Allowing(options.allowed_origins));
  ASSIGN_OR_RETURN(const std::filesystem::path path, DataFolderPath(options.data_dir));
  RETURN_IF_ERROR(DataFolder::CheckUnserved(path));
  std::optional<CloudSource> cloud;
  if (!options.minions.cloud.provider.empty()) {
    ASSIGN_OR_RETURN(cloud, OpenCloud(options.minions.cloud));
  }
  ASSIGN_OR_RETURN(const Listener listener, Listener::Open(options.listen));

  ASSIGN_OR_RETURN(DataFolder folder, DataFolder::ClaimForServer(path));
  std::unique_ptr<Instance> instance(new Instance(std::move(folder)));
  ASSIGN_OR_RETURN(Authority own, Authority::LoadOrCreate(instance->folder_.pki()));
  const auto authority = std::make_shared<const Authority>(std::move(own));
  ASSIGN_OR_RETURN(TokenKey loaded, TokenKey::LoadOrCreate(instance->folder_.pki()));
  const auto key = std::make_shared<const TokenKey>(std::move(loaded));
  const auto sign = [key](const Object& account, const Object& secret) {
    return IssueToken(*key, State(), account, {.bound = &secret});
  };
  ASSIGN_OR_RETURN(Log::Recovered recovered, instance->Recover());
  RETURN_IF_ERROR(instance->ReadyLogForServing(recovered));
  instance->kubelet_tls_.emplace(*authority, ForKubelets(*authority), TlsContext::Side::kClient);
  ApiOptions api{.token_key = key,
                 .cors = std::move(cors),
                 .kubelet_tls = &*instance->kubelet_tls_,
                 .port = static_cast<uint16_t>(listener.port())};
  if (options.recorded_source || !RecordedFrom(recovered.state).empty()) {
    RETURN_IF_ERROR(instance->AssembleRecording(std::move(recovered), options, std::move(api)));
  } else {
    ASSIGN_OR_RETURN(const Settled cluster,
                     Bootstrap(*instance->log_, recovered, options.simulates, policy,
                               options.retention, options.resources));
    const bool simulates = cluster.simulates;
    instance->retention_ = cluster.retention;
    ServeOptions settled = options;
    settled.minions.sync.source_means_ready = simulates || !options.checks_minion_health;
    NodeOptions nodes = {options.pod_ranges,
                         [&is_full = instance->disk_is_full_] { return is_full.load(); }};
    nodes.pod_ranges.reserved = options.rules.service_range;
    const auto kubelets = std::make_shared<KubeletMeter>();
    api.meter = simulates ? MakeSimulatedMeter() : kubelets;
    Controllers controllers =
        MakeControllers({options.controllers, simulates, authority->CertificatePem(), sign,
                         std::bind_front(&Authority::Sign, authority), nodes, api.meter,
                         FindApiAddress(options, listener)});
    if (options.resources.sets_initial)
      controllers.push_back(MakeUsageRecorder("usage-recorder", api.meter));
    RETURN_IF_ERROR(instance->Assemble(std::move(recovered), settled, std::move(controllers),
                                       std::move(api), ApiThreads()));
    if (cloud) RETURN_IF_ERROR(instance->keeper_->AddCloud(*std::move(cloud)));
    instance->keeper_->Start();
    if (!simulates) {
      instance->kubelet_polling_ =
          PollKubelets(*instance->store_, *instance->api_, *kubelets, options.metric_resolution);
    }
    if (!settled.minions.sync.source_means_ready)
      instance->prober_ = StartProbing(*instance->store_, [authority, port = listener.port()] {
        return ForProbes(*authority, port);
      });
  }

  instance->url_ = UrlOf(listener);
  instance->api_->Serve(
      listener, instance->tls_.emplace(*authority,
                                       authority->IssueForServer(ServerNames(options, listener))));
  RETURN_IF_ERROR(
      ReplaceFile(instance->kubeconfig(), authority->Kubeconfig(instance->url_, Administrator())));
  instance->KeepRenewing(authority, ServerNames(options, listener));
  return instance;
}

// Certificates last a year, so many renewals may fail before one is missed.
void Instance::KeepRenewing(std::shared_ptr<const Authority> authority,
                            std::vector<std::string> names) {
  renewal_ = std::jthread([this, authority = std::move(authority),
                           names = std::move(names)](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any wake;
    while (
        !wake.wait_for(lock, stop, std::chrono::weeks(1), [&] { return stop.stop_requested(); })) {
      absl::Status status = tls_->Replace(*authority, authority->IssueForServer(names));
      status.Update(kubelet_tls_->Replace(*authority, ForKubelets(*authority)));
      status.Update(ReplaceFile(kubeconfig(), authority->Kubeconfig(url_, Administrator())));
      if (!status.ok()) spdlog::warn("cannot renew the certificates: {}", MessageOf(status));
    }
  });
}

absl::StatusOr<std::unique_ptr<Instance>> Instance::Open(DataFolder folder) {
  std::unique_ptr<Instance> instance(new Instance(std::move(folder)));
  ASSIGN_OR_RETURN(Log::Recovered recovered, instance->Recover());
  RETURN_IF_ERROR(instance->Assemble(std::move(recovered), {}, {}, {}, 1));
  return instance;
}

absl::StatusOr<Log::Recovered> Instance::Recover() {
  absl::StatusOr<std::unique_ptr<Log>> log = Log::Open(folder_.log());
  absl::StatusOr<Log::Recovered> recovered = log.ok() ? (*log)->Recover() : log.status();
  if (log.ok()) log_ = *std::move(log);
  return recovered.ok() ? std::move(recovered)
                        : Within(Concat("cannot read the log in ", folder_.log().string()),
                                 WithAdviceOnDamage(recovered.status()));
}

absl::Status Instance::ReadyLogForServing(Log::Recovered& recovered) {
  // A start must not grow with the log. In a longer one, a damaged block fails whatever reads it.
  constexpr uint64_t kMostBytesChecked = uint64_t{256} << 20;
  if (log_->SizeBytes() <= kMostBytesChecked)
    RETURN_IF_ERROR(WithAdviceOnDamage(VerifyChecksums(*log_)));
  if (!folder_.HasNote(DataFolder::kRestored)) return absl::OkStatus();
  // Another copy of the same backup may have been served since this one was restored.
  RETURN_IF_ERROR(JumpRevisions(*log_, recovered, WallNow()));
  const std::filesystem::path note = folder_.path() / DataFolder::kRestored;
  return unlink(note.c_str()) == 0 ? absl::OkStatus() : FileError("remove", note);
}

absl::Status Instance::AssembleRecording(Log::Recovered recovered, const ServeOptions& options,
                                         ApiOptions api) {
  if (options.recorded_source) {
    ASSIGN_OR_RETURN(retention_, BootstrapRecording(*log_, recovered, *options.recorded_source,
                                                    options.retention));
  } else {
    spdlog::warn(
        "this folder is a recording of {}, so it is served read-only, and the flags for "
        "controllers, minions and retention have no effect",
        Printable(RecordedFrom(recovered.state)));
  }
  return Assemble(std::move(recovered), {}, {}, std::move(api), ApiThreads());
}

absl::Status Instance::Assemble(Log::Recovered recovered, const ServeOptions& options,
                                Controllers controllers, ApiOptions api, int threads) {
  const auto free_bytes = [this, folder = folder_.log()] {
    std::error_code unknown;  // Which reads as plenty.
    const uint64_t available = std::filesystem::space(folder, unknown).available;
    disk_is_full_ = available < kReservedDiskBytes;
    return available;
  };
  store_ = std::make_unique<Store>(
      *log_, std::move(recovered),
      Store::Options{options.rules, free_bytes, {.retention = retention_}}, std::move(controllers));
  ASSIGN_OR_RETURN(keeper_, MinionKeeper::Create(options.minions, *store_));
  api.extensions = MakeExtensions(*store_, *keeper_);
  if (const bool serves = api.token_key != nullptr; serves) LetAnalysesYield(api.extensions);
  api.gauges = [this] { return SourceGauges(keeper_->Listings(), store_->Now().uptime); };
  api_ = std::make_unique<ApiServer>(*store_, std::move(api), threads);
  return absl::OkStatus();
}

}  // namespace muster
