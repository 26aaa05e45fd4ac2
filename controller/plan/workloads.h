// The pods that manifests and DaemonSets would come to have.
#pragma once

#include <string>
#include <vector>

#include "controller/plan/site.h"
#include "store/value/json.h"

namespace muster {

// Above any cluster's limit, and within memory.
inline constexpr int64_t kMaxPlannedPods = 1'000'000;

struct PlannedWorkload {
  // A pod of its own name. Numbers start at 0.
  ObjectPtr Copy(int64_t number) const;

  std::string name;  // "deployment/web"
  ObjectPtr pod;     // As admission would leave it, but never to preempt.
  int64_t replicas = 1;
};

// Returns the workloads among `manifests`, but for DaemonSets. Those, and all else that decisions
// read, are put on the site. `namespace_name` is for objects that name none.
absl::StatusOr<std::vector<PlannedWorkload>> ApplyToSite(Site& site, std::vector<Json> manifests,
                                                         const std::string& namespace_name);

// One for each of the site's DaemonSets, whichever nodes it selects.
std::vector<PlannedWorkload> DaemonsOf(Site& site);

// A copy of a waiting pod that evicts nobody, since a plan is there to find room.
ObjectPtr WithoutPreemption(const Object& pod);

}  // namespace muster
