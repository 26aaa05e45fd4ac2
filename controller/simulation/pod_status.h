// The statuses that a kubelet would report. A simulated pod's containers all act alike.
#pragma once

#include <string_view>

#include "store/base/time.h"
#include "store/schema/proto/core_v1.pb.h"

namespace muster {

enum class PodStage : uint8_t { kUnstarted, kRunning, kBackingOff, kFinished };

// Of an encoded pod.
PodStage StageOf(std::string_view pod);

// The containers cannot be created yet.
void MarkWaiting(corev1::Pod& pod, std::string_view reason, std::string_view message, WallTime now);

// Starts the containers that do not run, and those whose image has changed. Init containers have
// done their work at once.
void MarkRunning(corev1::Pod& pod, bool are_ready, WallTime now);

// The containers have exited, and will be started again after `back_off`.
void MarkBackingOff(corev1::Pod& pod, int exit_code, Duration back_off, WallTime now);

// The containers have exited for good.
void MarkFinished(corev1::Pod& pod, int exit_code, WallTime now);

}  // namespace muster
