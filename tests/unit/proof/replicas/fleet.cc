#include "proof/replicas/fleet.h"

#include <fmt/format.h>

#include <csignal>
#include <fstream>

#include "store/base/text.h"
#include "store/codec/json_text.h"
#include "store/log/data_folder.h"

namespace muster::proof {
namespace {

bool IsReplica(int host) { return Contains(Fleet::kReplicas, host); }

std::string HostName(int host) {
  return fmt::format("{}-{}", IsReplica(host) ? "replica" : "etcd", host);
}

std::string DirectUrl(int port) { return fmt::format("http://{}:{}", Network::kDirect, port); }
std::string RelayedUrl(int port) { return fmt::format("http://{}:{}", Network::kRelayed, port); }

}  // namespace

Fleet::Fleet() : network_(kHosts, [this](int host) { return hosts_.at(host).child.pid(); }) {
  for (int host = 0; host < kHosts; ++host) hosts_[host].port = network_.AddPort(host);
  for (const int member : kMembers) {
    hosts_[member].peer_port = network_.AddPort(member);
    hosts_[member].client = MakeHttpsClient({.url = DirectUrl(hosts_[member].port)});
  }
}

absl::Status Fleet::Start() {
  for (const int member : kMembers) RETURN_IF_ERROR(Launch(member));
  endpoints_.reserve(kReplicas.size());
  for (const int replica : kReplicas) {
    if (replica != kReplicas.front()) {
      RETURN_IF_ERROR(MakePrivateFolder(FolderOf(replica)));
      std::filesystem::copy(DataFolder::PkiIn(FolderOf(kReplicas.front())),
                            DataFolder::PkiIn(FolderOf(replica)));
    }
    RETURN_IF_ERROR(Launch(replica));
    const std::filesystem::path kubeconfig = DataFolder::KubeconfigIn(FolderOf(replica));
    RETURN_IF_ERROR(Await("a kubeconfig", [&] { return std::filesystem::exists(kubeconfig); }));
    ASSIGN_OR_RETURN(endpoints_.emplace_back(), LoadKubeconfig({kubeconfig}));
    hosts_[replica].client = MakeHttpsClient(endpoints_.back());
    RETURN_IF_ERROR(AwaitReady(replica));
  }
  return absl::OkStatus();
}

absl::Status Fleet::Kill(int host) {
  RETURN_IF_ERROR(Within(HostName(host), hosts_[host].child.CheckAlive()));
  Note("killing " + HostName(host));
  hosts_[host].child.Kill();
  return absl::OkStatus();
}

void Fleet::Pause(int host) {
  Note("pausing " + HostName(host));
  hosts_[host].child.Signal(SIGSTOP);
}

void Fleet::Part(int host, std::span<const int> others, Network::Link link) {
  Note(fmt::format("{} {} from hosts {}", link == Network::Link::kCut ? "cutting" : "silencing",
                   HostName(host), fmt::join(others, ", ")));
  for (const int other : others) {
    if (other != host) network_.Set(host, other, link);
  }
}

absl::Status Fleet::Heal() {
  Note("healing");
  network_.Heal();
  for (int host = 0; host < kHosts; ++host) {
    hosts_[host].child.Signal(SIGCONT);
    if (hosts_[host].child.pid() == 0) RETURN_IF_ERROR(Launch(host));
  }
  for (const int replica : kReplicas) RETURN_IF_ERROR(AwaitReady(replica));
  for (const int member : kMembers) {
    RETURN_IF_ERROR(Await(HostName(member), [&] { return Get(member, "/health").ok(); }));
  }
  return absl::OkStatus();
}

absl::StatusOr<int> Fleet::AwaitLeader(std::span<const int> hosts) {
  auto leader = hosts.end();
  RETURN_IF_ERROR(Await(fmt::format("a leader among hosts {}", fmt::join(hosts, ", ")), [&] {
    leader = std::ranges::find_if(hosts, std::bind_front(&Fleet::Leads, this));
    return leader != hosts.end();
  }));
  return *leader;
}

absl::Status Fleet::Await(std::string_view what, const std::function<bool()>& is_done) {
  const auto deadline = std::chrono::steady_clock::now() + 30s;
  while (true) {
    for (int host = 0; host < kHosts; ++host)
      RETURN_IF_ERROR(Within(HostName(host), hosts_[host].child.CheckAlive()));
    if (is_done()) return absl::OkStatus();
    if (std::chrono::steady_clock::now() > deadline) return Failure("waited in vain for {}", what);
    std::this_thread::sleep_for(50ms);
  }
}

std::string Fleet::Logs() const {
  constexpr size_t kMostBytesOfMember = 1500;
  std::string logs;
  for (int host = 0; host < kHosts; ++host) {
    std::string log = ReadFile(OutputOf(host)).value_or("");
    if (!IsReplica(host)) log.erase(0, log.size() - std::min(log.size(), kMostBytesOfMember));
    logs += Concat("==== ", HostName(host), "\n", log);
  }
  return logs;
}

std::filesystem::path Fleet::FolderOf(int host) const { return folder_.path() / HostName(host); }
std::filesystem::path Fleet::OutputOf(int host) const { return FolderOf(host) += ".log"; }

std::vector<std::string> Fleet::CommandOf(int host) const {
  const Host& own = hosts_[host];
  const std::string folder = "--data-dir=" + FolderOf(host).string();
  std::vector<std::string> members;
  members.reserve(kMembers.size());
  for (const int member : kMembers) {
    members.push_back(IsReplica(host)
                          ? RelayedUrl(hosts_[member].port)
                          : Concat(HostName(member), "=", RelayedUrl(hosts_[member].peer_port)));
  }
  if (IsReplica(host)) {
    const std::string_view program = Environment("MUSTER");
    // The model knows of no other controller.
    return {std::string(program.empty() ? MUSTER_PROGRAM : program),
            "serve",
            folder,
            "--controllers=scheduler",
            fmt::format("--listen={}:{}", Network::kDirect, own.port),
            Concat("--advertise-address=", Network::kRelayed),
            "--etcd-servers=" + Join(members, ",")};
  }
  // Elections take half of etcd's usual time, which leaves room for more faults.
  return {"etcd",
          folder,
          "--name=" + HostName(host),
          "--heartbeat-interval=50",
          "--election-timeout=500",
          "--listen-client-urls=" + DirectUrl(own.port),
          "--advertise-client-urls=" + RelayedUrl(own.port),
          "--listen-peer-urls=" + DirectUrl(own.peer_port),
          "--initial-advertise-peer-urls=" + RelayedUrl(own.peer_port),
          "--initial-cluster=" + Join(members, ",")};
}

absl::Status Fleet::Launch(int host) {
  return hosts_[host].child.Start(CommandOf(host), OutputOf(host));
}

absl::StatusOr<std::string> Fleet::Get(int host, std::string target) {
  return hosts_[host].client->Text({.target = std::move(target), .timeout = 1s});
}

absl::Status Fleet::AwaitReady(int replica) {
  return Await(HostName(replica), [&] { return Get(replica, "/readyz").ok(); });
}

bool Fleet::Leads(int host) {
  if (!IsReplica(host)) return Has(Get(host, "/metrics").value_or(""), "\netcd_server_is_leader 1");
  const absl::StatusOr<Json> status = ParseJson(Get(host, "/muster/v1/status").value_or(""));
  return status.ok() && (*status)["leader"].boolean();
}

void Fleet::Note(std::string_view text) const {
  for (const int replica : kReplicas)
    std::ofstream(OutputOf(replica), std::ios::app) << Concat("-- ", text, "\n");
}

}  // namespace muster::proof
