#include "controller/scheduler/filters.h"

#include <absl/container/flat_hash_map.h>

#include "store/base/text.h"

namespace muster {
namespace {

bool Tolerates(const Constraints& constraints, const Taint& taint) {
  return std::ranges::any_of(constraints.tolerations, [&](const Toleration& each) {
    return (each.key.empty() || each.key == taint.key) &&
           (!each.value || each.value == taint.value) &&
           (each.effect.empty() || each.effect == taint.effect);
  });
}

bool Selects(const Constraints& constraints, const NodeState& node) {
  const auto label = [&](std::string_view key) { return node.Label(key); };
  const auto name = [&](std::string_view /*field*/) { return std::string_view(node.name()); };
  const auto matches = [&](const Constraints::Term& term) {
    return term.labels.MatchesWith(label) && term.name.MatchesWith(name);
  };
  return constraints.node_selector.MatchesWith(label) &&
         (!constraints.required_terms || std::ranges::any_of(*constraints.required_terms, matches));
}

bool Conflict(const HostPort& a, const HostPort& b) {
  return a.port == b.port && a.protocol == b.protocol &&
         (a.ip.empty() || b.ip.empty() || a.ip == b.ip);
}

bool Conflict(const Disk& a, const Disk& b) {
  return a.identity == b.identity && !(a.is_shareable && b.is_shareable);
}

template <typename T>
bool AnyConflict(const std::vector<T>& wanted, const std::vector<T>& held) {
  return std::ranges::find_first_of(
             wanted, held, [](const T& a, const T& b) { return Conflict(a, b); }) != wanted.end();
}

// Calls `lacks(resource)` for each that the node has too little of, and returns whether any.
template <typename Lacks>
bool FindShortages(const PodClass& pod, const NodeState& node, Lacks lacks) {
  bool is_short = false;
  const auto check = [&](std::string_view resource, int64_t amount) {
    if (amount <= node.Room(resource)) return;
    is_short = true;
    lacks(resource);
  };
  check("pods", 1);
  for (const auto& [resource, amount] : pod.requests) check(resource, amount);
  return is_short;
}

std::string Spell(Rejection rejection, std::string_view resource) {
  switch (rejection) {
    case Rejection::kNotNamed:
      return "node(s) didn't satisfy plugin(s) [NodeAffinity]";
    case Rejection::kCordoned:
      return "node(s) were unschedulable";
    case Rejection::kTainted:
      return "node(s) had untolerated taint(s)";
    case Rejection::kNotSelected:
      return "node(s) didn't match Pod's node affinity/selector";
    case Rejection::kPortTaken:
      return "node(s) didn't have free ports for the requested pod ports";
    case Rejection::kDiskTaken:
      return "node(s) had no available disk";
    default:
      return resource == "pods" ? "Too many pods" : Concat("Insufficient ", resource);
  }
}

}  // namespace

Rejection CheckConstraints(const Constraints& constraints, const NodeState& node) {
  static const Taint kCordon{"node.kubernetes.io/unschedulable", "", "NoSchedule"};
  if (constraints.named_nodes && !constraints.named_nodes->contains(node.name()))
    return Rejection::kNotNamed;
  if (node.is_cordoned() && !Tolerates(constraints, kCordon)) return Rejection::kCordoned;
  if (!std::ranges::all_of(node.hard_taints(),
                           [&](const Taint& taint) { return Tolerates(constraints, taint); }))
    return Rejection::kTainted;
  return Selects(constraints, node) ? Rejection::kNone : Rejection::kNotSelected;
}

Rejection CheckAll(const PodClass& pod, const NodeState& node) {
  if (!pod.unsupported.empty()) return Rejection::kUnsupported;
  if (const Rejection rejection = CheckConstraints(*pod.constraints, node);
      rejection != Rejection::kNone)
    return rejection;
  if (AnyConflict(pod.host_ports, node.host_ports())) return Rejection::kPortTaken;
  if (FindShortages(pod, node, [](std::string_view) {})) return Rejection::kNoRoom;
  return AnyConflict(pod.disks, node.disks()) ? Rejection::kDiskTaken : Rejection::kNone;
}

std::string ExplainRejections(const PodClass& pod, std::span<const NodeState* const> nodes) {
  absl::flat_hash_map<std::pair<Rejection, std::string_view>, int> counts;
  int total = 0;
  for (const NodeState* node : nodes) {
    if (node == nullptr) continue;
    ++total;
    const Rejection rejection = CheckAll(pod, *node);
    if (rejection == Rejection::kNoRoom) {
      FindShortages(pod, *node, [&](std::string_view resource) {
        ++counts[{rejection, resource}];
      });
    } else if (rejection != Rejection::kNone) {
      ++counts[{rejection, {}}];
    }
  }
  if (total == 0) return "no nodes available to schedule pods";

  std::vector<std::string> reasons;
  if (!pod.unsupported.empty()) {
    reasons.push_back(Concat("Muster's scheduler does not support ", pod.unsupported));
  } else if (pod.constraints->named_nodes && pod.constraints->named_nodes->empty()) {
    reasons.emplace_back("pod affinity terms conflict");
  } else {
    for (const auto& [reason, count] : counts)
      reasons.push_back(fmt::format("{} {}", count, Spell(reason.first, reason.second)));
  }
  std::ranges::sort(reasons);
  return fmt::format("0/{} nodes are available: {}.", total, Join(reasons, ", "));
}

}  // namespace muster
