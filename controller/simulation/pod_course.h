// What becomes of a simulated pod as time passes.
#pragma once

#include "controller/simulation/pod_status.h"
#include "controller/simulation/script.h"

namespace muster {

// Each returns how long the pod then stays as it is, or kForever.

// For a pod that has started and is neither finished nor deleted. It has been in `stage` for
// `elapsed`.
Duration RunOn(corev1::Pod& pod, const PodScript& script, PodStage stage, Duration elapsed,
               WallTime now);

// Fails a pod whose `age` has reached its `activeDeadlineSeconds`.
Duration KeepDeadline(corev1::Pod& pod, Duration age, WallTime now);

// Finishes a pod that was deleted `elapsed` ago, once its containers have stopped.
Duration WindDown(corev1::Pod& pod, const PodScript& script, PodStage stage, Duration elapsed,
                  WallTime now);

}  // namespace muster
