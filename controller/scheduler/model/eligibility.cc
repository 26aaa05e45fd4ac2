#include "controller/scheduler/model/eligibility.h"

namespace muster {
namespace {

constexpr size_t kMaxCachedSlots = size_t{4} << 20;
constexpr size_t kMaxCached = 4096;

void SetSparse(std::vector<double>& column, size_t size, size_t slot, int64_t value) {
  if (value != 0 || !column.empty()) {
    column.resize(size);
    column[slot] = static_cast<double>(value);
  }
}

void Refresh(Eligibility& eligibility, size_t slot, const Constraints& constraints,
             const Profile& profile, const Columns& columns) {
  const NodeState* node = columns.nodes()[slot];
  eligibility.reasons[slot] =
      node != nullptr ? CheckConstraints(constraints, profile, *node) : Reason::kPodRefused;
  if (node == nullptr) return;
  SetSparse(eligibility.soft_taints, columns.size(), slot,
            std::ranges::count_if(node->taints(), [&](const Taint& taint) {
              return IsSoft(taint) && !Tolerates(constraints, taint);
            }));
  SetSparse(eligibility.liking, columns.size(), slot,
            constraints.affinity.Liking(*node->object()) +
                profile.added_affinity.Liking(*node->object()));
}

}  // namespace

bool Tolerates(const Constraints& constraints, const Taint& taint) {
  return std::ranges::any_of(constraints.tolerations, [&](const Toleration& each) {
    return (each.key.empty() || each.key == taint.key) &&
           (!each.value || each.value == taint.value) &&
           (each.effect.empty() || each.effect == taint.effect);
  });
}

const StringSet* NamedNodes(const Constraints& constraints) {
  const std::optional<NodeTerms>& terms = constraints.affinity.required;
  return terms && terms->named_nodes() ? &*terms->named_nodes() : nullptr;
}

Reasons CheckConstraints(const Constraints& constraints, const Profile& profile,
                         const NodeState& node) {
  static const Taint kCordon{"node.kubernetes.io/unschedulable", "", "NoSchedule"};
  const auto repels = [&](const Taint& taint) {
    return !IsSoft(taint) && !Tolerates(constraints, taint);
  };
  Reasons reasons;
  if (const StringSet* named = NamedNodes(constraints); named && !named->contains(node.name()))
    reasons.Add(Reason::kNotNamed);
  if (node.is_cordoned() && repels(kCordon)) reasons.Add(Reason::kCordoned);
  if (std::ranges::any_of(node.taints(), repels)) reasons.Add(Reason::kTainted);
  if (!profile.added_affinity.Allows(*node.object())) reasons.Add(Reason::kNotEnforced);
  if (!constraints.node_selector.MatchesWith(
          [&](std::string_view key) { return node.Label(key); }) ||
      !constraints.affinity.Allows(*node.object()))
    reasons.Add(Reason::kNotSelected);
  return reasons;
}

const Eligibility& Eligibilities::Of(const Constraints& constraints, const Profile& profile,
                                     const Columns& columns) {
  if (!by_id_.contains(constraints.id) &&
      (by_id_.size() >= kMaxCached || by_id_.size() * columns.size() > kMaxCachedSlots))
    by_id_.clear();
  Eligibility& eligibility = by_id_[constraints.id];
  if (eligibility.version >= columns.described_at() && eligibility.reasons.size() == columns.size())
    return eligibility;

  eligibility.reasons.resize(columns.size());
  for (std::vector<double>* sparse : {&eligibility.soft_taints, &eligibility.liking})
    sparse->resize(sparse->empty() ? 0 : columns.size());
  for (size_t block = 0; block < columns.size() / kBlockSlots; ++block) {
    if (columns.described_at(block) <= eligibility.version) continue;
    for (size_t slot = block * kBlockSlots; slot < (block + 1) * kBlockSlots; ++slot)
      Refresh(eligibility, slot, constraints, profile, columns);
  }
  eligibility.version = columns.version();
  return eligibility;
}

}  // namespace muster
