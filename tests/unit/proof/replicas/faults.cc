#include "proof/replicas/faults.h"

#include <algorithm>

#include "store/base/text.h"

namespace muster::proof {
namespace {

enum class Victim : uint8_t { kLeader, kFollower, kAll };
enum class Harm : uint8_t { kKill, kPause, kPartFromEtcd, kPartFromReplicas };
using enum Victim;
using enum Harm;

struct FleetFault {
  const char* name = "";
  Victim victim = kLeader;
  Harm harm = kKill;
};

constexpr auto kOfReplicas = std::to_array<FleetFault>({
    {"leaders killed", kLeader, kKill},
    {"leaders paused", kLeader, kPause},
    {"leaders parted from etcd", kLeader, kPartFromEtcd},
    {"leaders parted from their peers", kLeader, kPartFromReplicas},
    {"followers killed", kFollower, kKill},
    {"followers paused", kFollower, kPause},
    {"followers parted from etcd", kFollower, kPartFromEtcd},
    {"followers parted from their peers", kFollower, kPartFromReplicas},
    {"kills of all replicas", kAll, kKill},
});

constexpr auto kOfEtcd = std::to_array<FleetFault>({
    {"etcd leaders killed", kLeader, kKill},
    {"etcd leaders paused", kLeader, kPause},
    {"etcd leaders parted from their peers", kLeader, kPartFromEtcd},
    {"etcd followers killed", kFollower, kKill},
    {"etcd followers paused", kFollower, kPause},
    {"etcd followers parted from their peers", kFollower, kPartFromEtcd},
    {"kills of all of etcd", kAll, kKill},
});

// A fault, and the hosts that it strikes and spares.
struct Blow {
  const FleetFault* fault = nullptr;
  std::vector<int> struck;
  std::vector<int> spared;
};

class Striker {
 public:
  Striker(Fleet& fleet, uint64_t seed, Tally& tally,
          std::function<absl::Status(std::span<const int>)> await_service)
      : fleet_(fleet), random_(seed), tally_(tally), await_service_(std::move(await_service)) {}

  absl::Status Run() {
    const std::vector<const FleetFault*> of_replicas = Shuffled(kOfReplicas);
    const std::vector<const FleetFault*> of_etcd = Shuffled(kOfEtcd);
    for (size_t i = 0; i < of_replicas.size(); ++i) {
      RETURN_IF_ERROR(Within(Concat(of_replicas[i]->name, ", with ",
                                    of_etcd[i] != nullptr ? of_etcd[i]->name : "etcd unharmed"),
                             Round(of_replicas[i], of_etcd[i])));
    }
    return absl::OkStatus();
  }

 private:
  // One for each round, or nullptr where there are too few.
  std::vector<const FleetFault*> Shuffled(std::span<const FleetFault> faults) {
    std::vector<const FleetFault*> order(kOfReplicas.size());
    for (size_t i = 0; i < order.size(); ++i) {
      if (i < faults.size()) order[i] = &faults[i];
      std::swap(order[i], order[random_.Below(i + 1)]);
    }
    return order;
  }

  void SleepUpTo(Duration most) {
    std::this_thread::sleep_for(Duration(random_.Below(most.count())));
  }

  absl::Status Round(const FleetFault* of_replicas, const FleetFault* of_etcd) {
    SleepUpTo(500ms);
    ASSIGN_OR_RETURN(const int leader, fleet_.AwaitLeader(Fleet::kReplicas));
    ASSIGN_OR_RETURN(const int etcd_leader, fleet_.AwaitLeader(Fleet::kMembers));
    const Blow replicas = Aim(of_replicas, Fleet::kReplicas, leader);
    const Blow etcd = Aim(of_etcd, Fleet::kMembers, etcd_leader);
    const bool etcd_is_first = random_.Below(2) == 0;
    RETURN_IF_ERROR(Strike(etcd_is_first ? etcd : replicas));
    SleepUpTo(400ms);
    RETURN_IF_ERROR(Strike(etcd_is_first ? replicas : etcd));
    SleepUpTo(1s);

    // The rest must carry on by themselves, unless they have a leader that they cannot reach.
    const bool hides_leader = of_replicas->harm == kPartFromReplicas;
    if (!etcd.spared.empty()) {
      ASSIGN_OR_RETURN(const int next, fleet_.AwaitLeader(etcd.spared));
      if (next != etcd_leader) ++tally_["changes of etcd's leader"];
    }
    if (!etcd.spared.empty() && !replicas.spared.empty()) {
      if (!hides_leader) RETURN_IF_ERROR(await_service_(replicas.spared));
      SleepUpTo(1s);
    }
    RETURN_IF_ERROR(fleet_.Heal());
    RETURN_IF_ERROR(await_service_(Fleet::kReplicas));
    ASSIGN_OR_RETURN(const int next, fleet_.AwaitLeader(Fleet::kReplicas));
    if (next != leader) ++tally_["changes of leader"];
    return absl::OkStatus();
  }

  Blow Aim(const FleetFault* fault, std::span<const int> hosts, int leader) {
    const size_t place = leader - hosts.front() + 1 + random_.Below(hosts.size() - 1);
    const int follower = hosts[place % hosts.size()];
    Blow blow{fault};
    std::ranges::partition_copy(
        hosts, std::back_inserter(blow.struck), std::back_inserter(blow.spared), [&](int host) {
          return fault != nullptr &&
                 (fault->victim == kAll || host == (fault->victim == kLeader ? leader : follower));
        });
    return blow;
  }

  absl::Status Strike(const Blow& blow) {
    const auto link = random_.Below(2) == 0 ? Network::Link::kSilent : Network::Link::kCut;
    for (const int host : blow.struck) {
      const Harm harm = blow.fault->harm;
      if (harm == kKill) {
        RETURN_IF_ERROR(fleet_.Kill(host));
      } else if (harm == kPause) {
        fleet_.Pause(host);
      } else {
        fleet_.Part(host, harm == kPartFromEtcd ? Fleet::kMembers : Fleet::kReplicas, link);
      }
    }
    if (!blow.struck.empty()) ++tally_[blow.fault->name];
    return absl::OkStatus();
  }

  Fleet& fleet_;
  Random random_;
  Tally& tally_;
  const std::function<absl::Status(std::span<const int>)> await_service_;
};

}  // namespace

absl::Status InflictFaults(Fleet& fleet, uint64_t seed, Tally& tally,
                           const std::function<absl::Status(std::span<const int>)>& await_service) {
  return Striker(fleet, seed, tally, await_service).Run();
}

std::vector<std::string> FleetFaultNames() {
  std::vector<std::string> names;
  names.reserve(kOfReplicas.size() + kOfEtcd.size());
  for (const FleetFault& fault : kOfReplicas) names.emplace_back(fault.name);
  for (const FleetFault& fault : kOfEtcd) names.emplace_back(fault.name);
  return names;
}

}  // namespace muster::proof
