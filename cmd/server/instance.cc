#include "cmd/server/instance.h"

#include <unistd.h>

#include <array>
#include <cstdlib>
#include <thread>

#include "cmd/server/bootstrap.h"
#include "cmd/server/extensions.h"
#include "controller/roster.h"
#include "store/base/text.h"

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
  if (!options.advertise_address.empty()) names.push_back(options.advertise_address);
  return names;
}

std::string UrlOf(const Listener& listener) {
  const std::string host = listener.host() == "0.0.0.0" ? "127.0.0.1"
                           : listener.host() == "::"    ? "::1"
                                                        : listener.host();
  return Has(host, ":") ? fmt::format("https://[{}]:{}", host, listener.port())
                        : fmt::format("https://{}:{}", host, listener.port());
}

}  // namespace

User Administrator() { return {"admin", {"system:masters"}}; }

absl::StatusOr<std::filesystem::path> DataFolderPath(const std::string& given) {
  if (!given.empty()) return given;
  if (const std::string_view state = Environment("XDG_STATE_HOME"); !state.empty())
    return std::filesystem::path(state) / "muster";
  if (const std::string_view home = Environment("HOME"); !home.empty())
    return std::filesystem::path(home) / ".local/state/muster";
  return BadInput("give --data-dir, since neither XDG_STATE_HOME nor HOME is set");
}

absl::StatusOr<std::unique_ptr<Instance>> Instance::Serve(const ServeOptions& options) {
  // What can be wrong with the flags comes first, so that a failed start leaves no folder behind.
  RETURN_IF_ERROR(CheckControllerSelection(options.controllers));
  RETURN_IF_ERROR(FilterByName(nullptr, options.minions.name_pattern).status());
  ASSIGN_OR_RETURN(const std::filesystem::path path, DataFolderPath(options.data_dir));
  RETURN_IF_ERROR(DataFolder::CheckUnserved(path));
  ASSIGN_OR_RETURN(const Listener listener, Listener::Open(options.listen));

  ASSIGN_OR_RETURN(DataFolder folder, DataFolder::ClaimForServer(path));
  std::unique_ptr<Instance> instance(new Instance(std::move(folder)));
  ASSIGN_OR_RETURN(const Authority authority, Authority::LoadOrCreate(instance->folder_.pki()));
  ASSIGN_OR_RETURN(Log::Recovered recovered, instance->Recover());
  ASSIGN_OR_RETURN(const bool simulates, Bootstrap(*instance->log_, recovered, options.simulates));
  ServeOptions settled = options;
  settled.minions.sync.source_means_ready = simulates || !options.checks_minion_health;
  RETURN_IF_ERROR(instance->Assemble(
      std::move(recovered), settled,
      MakeControllers({options.controllers, simulates, authority.CertificatePem()}), ApiThreads()));
  instance->keeper_->Start();

  instance->url_ = UrlOf(listener);
  instance->api_->Serve(
      listener,
      instance->tls_.emplace(authority, authority.IssueForServer(ServerNames(options, listener))));
  RETURN_IF_ERROR(
      ReplaceFile(instance->kubeconfig(), authority.Kubeconfig(instance->url_, Administrator())));
  return instance;
}

absl::StatusOr<std::unique_ptr<Instance>> Instance::Open(DataFolder folder) {
  std::unique_ptr<Instance> instance(new Instance(std::move(folder)));
  ASSIGN_OR_RETURN(Log::Recovered recovered, instance->Recover());
  RETURN_IF_ERROR(instance->Assemble(std::move(recovered), {}, {}, 1));
  return instance;
}

absl::StatusOr<Log::Recovered> Instance::Recover() {
  absl::StatusOr<std::unique_ptr<Log>> log = Log::Open(folder_.log());
  if (log.ok()) log_ = *std::move(log);
  absl::StatusOr<Log::Recovered> recovered = log_ != nullptr ? log_->Recover() : log.status();
  return recovered.ok() ? std::move(recovered)
                        : Within(Concat("cannot read the log in ", folder_.log().string()),
                                 recovered.status());
}

absl::Status Instance::Assemble(Log::Recovered recovered, const ServeOptions& options,
                                Controllers controllers, int threads) {
  const auto free_bytes = [folder = folder_.log()] {
    std::error_code unknown;  // Which reads as plenty.
    return std::filesystem::space(folder, unknown).available;
  };
  store_ =
      std::make_unique<Store>(*log_, std::move(recovered),
                              Store::Options{options.rules, free_bytes}, std::move(controllers));
  ASSIGN_OR_RETURN(keeper_, MinionKeeper::Create(options.minions, *store_));
  api_ = std::make_unique<ApiServer>(*store_, MakeExtensions(*store_, *keeper_), threads);
  return absl::OkStatus();
}

}  // namespace muster
