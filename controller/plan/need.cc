#include "controller/plan/need.h"

#include <absl/container/btree_map.h>

#include "store/base/text.h"

namespace muster {
namespace {

template <typename Visit>
void ForEachRequest(Site& site, std::span<const ClassifiedPod> pods, Visit visit) {
  for (const auto& [object, pod_class] : pods) {
    const Profile& profile = site.fleet().policy().For(pod_class->scheduler_name());
    for (const auto& [resource, amount] : pod_class->demand->requests) {
      if (ChecksRoomFor(profile, resource)) visit(resource, amount);
    }
  }
}

int64_t MostOf(const StringMap<int64_t>& counts) {
  int64_t most = 0;
  for (const auto& [key, count] : counts) most = std::max(most, count);
  return most;
}

}  // namespace

std::vector<ResourceNeed> NeedByResource(Site& site, std::span<const ClassifiedPod> pods,
                                         const NodeState& fresh) {
  absl::btree_map<std::string, absl::int128> totals;
  ForEachRequest(site, pods,
                 [&](const std::string& resource, int64_t amount) { totals[resource] += amount; });
  std::vector<ResourceNeed> needs;
  for (const auto& [resource, total] : totals) {
    const absl::int128 room = std::max<absl::int128>(fresh.Room(resource), 1);
    needs.push_back({resource, static_cast<double>(total), static_cast<double>(room),
                     Clamped((total + room - 1) / room)});
  }
  absl::btree_map<std::string, int64_t> users;
  for (const auto& [object, pod_class] : pods) {
    if (!site.fleet().policy().For(pod_class->scheduler_name()).Runs(Plugin::kNodePorts)) continue;
    std::set<std::string> ports;
    for (const auto& [ip, protocol, port] : pod_class->demand->host_ports)
      ports.insert(fmt::format("port {}{}{}/{}", ip, ip.empty() ? "" : ":", port, protocol));
    for (const std::string& port : ports) ++users[port];
  }
  for (const auto& [port, count] : users)
    needs.push_back({port, static_cast<double>(count), 1, count});
  return needs;
}

int64_t LowerBound(Site& site, std::span<const ClassifiedPod> pods, const NodeState& fresh) {
  int64_t bound = 0;
  for (const ResourceNeed& need : NeedByResource(site, pods, fresh))
    bound = std::max(bound, need.nodes);

  // A node holds at most k pods that each take more than 1/(k+1) of one resource.
  constexpr int64_t kMostSharing = 16;
  StringMap<std::array<int64_t, kMostSharing + 1>> by_share;
  ForEachRequest(site, pods, [&](const std::string& resource, int64_t amount) {
    const absl::int128 sharing = fresh.Room(resource) / amount;
    if (sharing >= 1 && sharing <= kMostSharing) ++by_share[resource].at(Clamped(sharing));
  });
  for (const auto& [resource, counts] : by_share) {
    int64_t large = 0;
    for (int64_t k = 1; k <= kMostSharing; ++k)
      bound = std::max(bound, ((large += counts.at(k)) + k - 1) / k);
  }

  StringMap<int64_t> loners;
  for (const auto& [object, pod_class] : pods) {
    if (!site.fleet().policy().For(pod_class->scheduler_name()).Runs(Plugin::kInterPodAffinity))
      continue;
    ViewSet own;
    for (const AffinityTerm& term : pod_class->relations->affinity) {
      if (term.kind == AffinityTerm::Kind::kForbidden && term.topology_key == kHostnameLabel &&
          term.pods.Matches(*pod_class->identity, site.fleet().neighbours().namespaces()) &&
          own.insert(term.pods.key()).second)
        ++loners[term.pods.key()];
    }
  }
  return std::max(bound, MostOf(loners));
}

}  // namespace muster
