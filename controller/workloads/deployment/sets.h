// The writes to a Deployment's ReplicaSets.
#pragma once

#include "controller/runtime/reconciler.h"
#include "controller/workloads/deployment/sizes.h"

namespace muster {

// The set for the Deployment's template, as the next revision.
appsv1::ReplicaSet NextSet(const Rollout& rollout);

// Makes the current set the newest revision, as a rollback needs, and gives it the Deployment's
// annotations and `minReadySeconds`. Returns whether it lacked any of that.
bool Refresh(Rollout& rollout);

// These add only what changes anything.
void PlanResizes(const Rollout& rollout, const Resizes& resizes, Plan& plan);
void PlanTrimming(const Rollout& rollout, Plan& plan);

Remark ScalingRemark(std::string_view set, int64_t from, int64_t to);

}  // namespace muster
