#pragma once

#include <map>
#include <string>
#include <vector>

#include "controller/plan/workloads.h"

namespace muster {

struct Fit {
  int64_t copies = 0;
  std::map<std::string, int64_t> pods_by_node;
  // What runs out on the most nodes that the pod could have: a resource's name, or else a reason.
  std::string limit;
  std::string message;  // The scheduler's, for the first pod too many.
};

// A copy of a single workload is one pod. Of several, it is all their replicas together.
// The site's waiting pods are placed first, as they would be. All of them stay on the site.
absl::StatusOr<Fit> PlanFit(Site& site, const std::vector<PlannedWorkload>& workloads);

}  // namespace muster
