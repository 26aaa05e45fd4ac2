// What draining a node would do with each of its pods. The rules are the cluster autoscaler's.
#pragma once

#include <string>
#include <vector>

#include "controller/plan/site.h"

namespace muster {

// A kubelet's copy of a static pod.
bool IsMirror(const Object& pod);

// The disruption budgets of a site, and how much of each a plan has used.
class BudgetLedger {
 public:
  explicit BudgetLedger(const State& state);

  bool Covers(const PodClass& pod) { return !BudgetsOf(pod).empty(); }

  // With `sign` -1 it takes a charge back.
  void Charge(const std::vector<ClassifiedPod>& pods, int sign = 1);

  // A sentence for each budget of these pods that the charges so far exceed.
  std::vector<std::string> Overdrawn(const std::vector<ClassifiedPod>& pods);

 private:
  struct Account {
    std::string name;  // "namespace/name"
    Selector pods;
    int64_t allowed = 0;
    bool has_status = false;
    int64_t used = 0;
  };

  const std::vector<Account*>& BudgetsOf(const PodClass& pod);

  StringMap<std::vector<Account>> by_namespace_;
  absl::flat_hash_map<std::shared_ptr<const Identity>, std::vector<Account*>> by_identity_;
};

struct Drain {
  std::vector<ClassifiedPod> displaced;   // They need another place.
  std::vector<ClassifiedPod> expendable;  // They get one if there is any.
  // Why it should not be done: for each pod that stands in the way, a sentence.
  std::vector<std::string> objections;
};

Drain DrainOf(Site& site, const NodeState& node, BudgetLedger& budgets, WallTime now);

// Why the node itself is never proposed, or nothing.
std::string ExemptionOf(const Object& node);

}  // namespace muster
