#pragma once

#include <span>

#include "controller/client/client.h"
#include "proof/replicas/child.h"
#include "proof/replicas/network.h"
#include "support.h"

namespace muster::proof {

// Three `muster serve` replicas on three etcd members, as processes on loopback. They call each
// other through a Network, and clients call them directly. For one thread.
class Fleet {
 public:
  // The hosts' numbers.
  static constexpr std::array kReplicas = {0, 1, 2};
  static constexpr std::array kMembers = {3, 4, 5};
  static constexpr int kHosts = 6;

  Fleet();

  // Starts them all, each later replica from a copy of the first one's keys.
  absl::Status Start();
  const std::vector<Endpoint>& endpoints() const { return endpoints_; }

  absl::Status Kill(int host);
  void Pause(int host);
  void Part(int host, std::span<const int> others, Network::Link link);
  // Undoes all of these, and waits until every replica is ready.
  absl::Status Heal();

  // Waits until one of `hosts` says that it leads the replicas, or etcd, and returns it.
  absl::StatusOr<int> AwaitLeader(std::span<const int> hosts);

  // Fails if that takes very long, or if a process has ended by itself.
  absl::Status Await(std::string_view what, const std::function<bool()>& is_done);

  // What the replicas have printed, among notes of what was done to the fleet.
  std::string Logs() const;

 private:
  struct Host {
    int port = 0;
    int peer_port = 0;  // Of a member.
    Child child;
    std::unique_ptr<Client> client;
  };

  std::filesystem::path FolderOf(int host) const;
  std::filesystem::path OutputOf(int host) const;
  std::vector<std::string> CommandOf(int host) const;
  absl::Status Launch(int host);
  absl::StatusOr<std::string> Get(int host, std::string target);
  absl::Status AwaitReady(int replica);
  bool Leads(int host);
  void Note(std::string_view text) const;

  ScratchFolder folder_;
  std::array<Host, kHosts> hosts_;
  Network network_;
  std::vector<Endpoint> endpoints_;
};

}  // namespace muster::proof
