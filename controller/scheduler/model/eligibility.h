// The rules that depend on a node's labels and taints, and not on what runs there.
#pragma once

#include "controller/scheduler/model/columns.h"
#include "controller/scheduler/model/reason.h"

namespace muster {

bool Tolerates(const Constraints& constraints, const Taint& taint);
inline bool IsSoft(const Taint& taint) { return taint.effect == "PreferNoSchedule"; }

// Returns nullptr unless the pod's required affinity names the nodes that it can have.
const StringSet* NamedNodes(const Constraints& constraints);

// All of the reasons from kNotNamed to kNotSelected that apply, whether or not their plugins run.
Reasons CheckConstraints(const Constraints& constraints, const Profile& profile,
                         const NodeState& node);

// The same for every slot, with the raw scores that depend on as little.
struct Eligibility {
  std::vector<Reasons> reasons;  // kPodRefused where there is no node.
  // These are empty while all are zero.
  std::vector<double> soft_taints;
  std::vector<double> liking;
  uint64_t version = 0;
};

// A cache of them. It must be dropped when the policy changes.
class Eligibilities {
 public:
  // The result lasts until a call for other constraints.
  const Eligibility& Of(const Constraints& constraints, const Profile& profile,
                        const Columns& columns);

 private:
  absl::flat_hash_map<uint64_t, Eligibility> by_id_;
};

}  // namespace muster
