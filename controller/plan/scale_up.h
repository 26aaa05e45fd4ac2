#pragma once

#include <string>
#include <vector>

#include "controller/plan/need.h"
#include "controller/plan/workloads.h"

namespace muster {

enum class Estimator : uint8_t { kBasic, kFirstFitDecreasing, kBest };

struct ScaleUp {
  struct Unplaceable {
    std::string pod;
    std::string reason;
  };

  int64_t pods = 0;
  int64_t fit_already = 0;
  // Arriving together, these let the scheduler place all pods but the unplaceable; one fewer does
  // not.
  int64_t nodes = 0;
  int64_t packed = 0;  // The estimator's count, for the pods that do not fit already.
  int64_t lower_bound = 0;
  int64_t daemons = 0;  // On each new node.
  std::vector<ResourceNeed> needs;
  std::vector<Unplaceable> unplaceable;
};

// The site's waiting pods and those of `workloads`, which it gives to the site, in queue order.
absl::StatusOr<std::vector<ClassifiedPod>> PodsToPlace(
    Site& site, const std::vector<PlannedWorkload>& workloads);

ScaleUp PlanScaleUp(Site& site, const std::vector<ClassifiedPod>& pods, const ObjectPtr& model,
                    Estimator estimator);

}  // namespace muster
