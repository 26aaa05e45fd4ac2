#pragma once

#include <absl/functional/function_ref.h>

#include "controller/scheduler/decide/query.h"

namespace muster {

// All the filters, for one pod on one node. Pods that have been promised the node count as being
// on it, unless they are less important than this one.
class Trial {
 public:
  // `rule` is that which failed, if it was one.
  struct Obstacle {
    Reasons reasons;
    const DomainRule* rule = nullptr;
  };

  Trial(const Query& query, const NodeState& node);

  // As if `other` came to the node (+1) or left it (-1).
  void Count(const PodClass& other, int sign);

  // The reasons of the first filter that rejects the node, if any does.
  Reasons Check() const;

  // Visits what each filter has against the node, in order, until `visit` returns true.
  void FindObstacles(absl::FunctionRef<bool(const Obstacle&)> visit) const;

  // How much the node lacks of the query's need at `index`.
  int64_t Shortage(size_t index) const {
    const Need& need = query_.needs[index];
    const absl::int128 shortage =
        need.amount - need.RoomOn(node_) + (taken_.empty() ? 0 : taken_[index]);
    return shortage > 0 ? Clamped(shortage) : 0;
  }

  // Whether evictions from the node could cure `reasons`, which Check has given.
  bool IsCurable(Reasons reasons) const;

 private:
  struct RuleChange {
    int64_t pods = 0;
    int64_t nominees = 0;  // Which are among `pods`.
  };

  Reasons CheckRule(const DomainRule& rule, int64_t change) const;

  const Query& query_;
  const NodeState& node_;
  absl::InlinedVector<absl::int128, 4> taken_;  // For each need, once a pod has been counted.
  absl::InlinedVector<RuleChange, 2> changes_;  // For each rule.
  int64_t port_conflicts_ = 0;
  int64_t disk_conflicts_ = 0;
  int64_t claim_conflicts_ = 0;
  int64_t repelling_terms_ = 0;
  std::vector<const PodVolumes*> volumes_;
};

}  // namespace muster
