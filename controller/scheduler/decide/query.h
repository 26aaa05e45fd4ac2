#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "controller/scheduler/model/fleet.h"
#include "controller/scheduler/storage/volume_query.h"

namespace muster {

struct Need {
  absl::int128 RoomOn(const NodeState& node) const {
    return column != nullptr && column->room[node.slot] > -kLargestAmount ? column->room[node.slot]
                                                                          : node.Room(resource);
  }

  // On the node if it were empty.
  bool CouldFitOn(const NodeState& node) const {
    return column != nullptr ? static_cast<double>(amount) <= column->allocatable[node.slot]
                             : amount <= node.Allocatable(resource);
  }

  std::string_view resource;
  int64_t amount = 0;
  const ResourceColumn* column = nullptr;  // A pod's first few needs have one.
};

// A range in which the number of some pods in a node's domain must lie.
struct DomainRule {
  static constexpr int32_t kAny = std::numeric_limits<int32_t>::max();

  Reason reason;
  const Topology* topology;
  const Census* census;         // Of the pods that count. Reason::kRepelled has none.
  std::vector<int32_t> counts;  // By domain. Below zero in domain 0 if the label is required.
  int32_t least = 0;
  int32_t most = kAny;
  // The limit of a spread follows the emptiest domain, so that domain has a limit of its own.
  int32_t emptiest = -1;
  int32_t most_if_emptiest = kAny;
};

// Pods that draw the new one to their domains, or with a weight below zero drive it away.
struct Pull {
  const Topology* topology;
  const Tally* pods;
  int32_t weight;
};

// One pod against the fleet, with the work done that is the same for every node. It lasts until
// the fleet changes or the next query is made.
struct Query {
  // A pod of an unknown scheduler is taken under the usual profile.
  Query(Fleet& fleet, const ClassifiedPod& pod);
  Query(const Query&) = delete;
  Query& operator=(const Query&) = delete;

  const Constraints& constraints() const { return *pod_class.demand->constraints; }
  const Eligibility& eligibility() const;
  // Does without the eligibility unless that has been needed anyway.
  Reasons ConstraintsOn(const NodeState& node) const;

  Fleet& fleet;
  const Object& pod;
  const PodClass& pod_class;
  const Profile& profile;
  const NodeState* nominated_node;

  std::string refusal;  // Why no node will do, if that is known without looking at any.
  Reasons enforced;     // Of the reasons that an Eligibility has.
  absl::InlinedVector<Need, 4> needs;
  std::optional<VolumeQuery> volumes;

  std::span<const SpreadConstraint> spread;  // The pod's own, or else `default_spread`.
  std::vector<SpreadConstraint> default_spread;
  std::vector<DomainRule> rules;  // In the order of their reasons.
  std::vector<Pull> pulls;
  // A pod that matches its own required affinity may go anywhere while no other pod does.
  bool may_be_first_of_its_kind = false;
  int64_t pods_of_its_kind = 0;

 private:
  mutable const Eligibility* eligibility_ = nullptr;
};

bool ChecksRoomFor(const Profile& profile, std::string_view resource);

// Far cheaper than a query. If it is false, `node` cannot take the pod even after evictions.
bool MightTake(const Fleet& fleet, const PodClass& pod, const NodeState& node);

// Adds `factor` times the tally of each node that `is_counted` to the sum of its domain.
template <typename Sum, typename IsCounted>
void SumByDomain(const Tally& tally, const Topology& topology, Sum factor, std::vector<Sum>& sums,
                 IsCounted is_counted) {
  for (const auto& [node, pods] : tally) {
    if (node->slot != NodeState::kNoSlot && topology.domains[node->slot] != 0 &&
        is_counted(node->slot))
      sums[topology.domains[node->slot]] += factor * static_cast<Sum>(pods);
  }
}

}  // namespace muster
