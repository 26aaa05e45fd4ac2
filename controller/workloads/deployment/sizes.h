// How large each of a Deployment's ReplicaSets is to be next.
#pragma once

#include "controller/workloads/deployment/rollout.h"

namespace muster {

struct Resize {
  const Stage* stage;
  int64_t size;
};
using Resizes = std::vector<Resize>;

// The size to which the current set, or one that is yet to be made, may grow.
int64_t RoomForCurrent(const Rollout& rollout);

// The next step of a rolling update, which needs the current set.
Resizes Roll(const Rollout& rollout);

// Takes all but the current set to zero.
Resizes StopOld(const Rollout& rollout);

// Whether `replicas` has changed since the sets were last sized.
bool IsRescaled(const Rollout& rollout);

// Follows `replicas` without advancing the rollout: the sets keep their proportions.
Resizes Rescale(const Rollout& rollout);

}  // namespace muster
