#include "controller/simulation/pod_course.h"

namespace muster {
namespace {

using corev1::Pod;
using std::chrono::minutes;
using std::chrono::seconds;

constexpr int kKilled = 137;
constexpr int kTerminated = 143;

Duration Left(Duration whole, Duration elapsed) {
  return whole == kForever ? kForever : whole - elapsed;
}

const corev1::ContainerStatus& FirstContainerOf(const Pod& pod) {
  const auto& statuses = pod.status().container_statuses();
  return statuses.empty() ? corev1::ContainerStatus::default_instance() : statuses[0];
}

Duration BackOffOf(const Pod& pod, const PodScript& script) {
  const bool is_forgiven = script.run_time != kForever && script.run_time >= minutes(10);
  const int doublings = is_forgiven ? 0 : std::clamp(FirstContainerOf(pod).restart_count(), 0, 5);
  return std::min<Duration>(seconds(10 << doublings), minutes(5));
}

Duration Exit(Pod& pod, const PodScript& script, WallTime now) {
  const std::string& policy = pod.spec().restart_policy();
  if (policy == "Never" || (policy == "OnFailure" && script.exit_code == 0)) {
    MarkFinished(pod, script.exit_code, now);
    return kForever;
  }
  MarkBackingOff(pod, script.exit_code, BackOffOf(pod, script), now);
  return BackOffOf(pod, script);
}

}  // namespace

Duration RunOn(Pod& pod, const PodScript& script, PodStage stage, Duration elapsed, WallTime now) {
  if (stage == PodStage::kBackingOff && elapsed < BackOffOf(pod, script))
    return BackOffOf(pod, script) - elapsed;
  if (stage == PodStage::kRunning && elapsed >= script.run_time) return Exit(pod, script, now);
  if (stage != PodStage::kRunning) elapsed = {};
  // Timers start afresh with the server, and that must not make a ready pod unready.
  const bool are_ready = script.ready_after != kForever &&
                         (elapsed >= script.ready_after || FirstContainerOf(pod).ready());
  MarkRunning(pod, are_ready, now);
  return Left(std::min(script.run_time, are_ready ? kForever : script.ready_after), elapsed);
}

Duration KeepDeadline(Pod& pod, Duration age, WallTime now) {
  if (!pod.spec().has_active_deadline_seconds()) return kForever;
  const Duration deadline =
      seconds(std::min<int64_t>(pod.spec().active_deadline_seconds(), INT32_MAX));
  if (age < deadline) return deadline - age;
  MarkFinished(pod, kTerminated, now);
  pod.mutable_status()->set_reason("DeadlineExceeded");
  pod.mutable_status()->set_message(
      "Pod was active on the node longer than the specified deadline");
  return kForever;
}

Duration WindDown(Pod& pod, const PodScript& script, PodStage stage, Duration elapsed,
                  WallTime now) {
  const Duration grace = seconds(pod.metadata().deletion_grace_period_seconds());
  if (stage != PodStage::kRunning || elapsed >= std::min(script.stop_time, grace)) {
    // Work that was cut short has failed, whereas a server has only been shut down.
    const int exit_code = stage != PodStage::kRunning || script.stop_time > grace ? kKilled
                          : script.run_time != kForever                           ? kTerminated
                                                                                  : 0;
    MarkFinished(pod, exit_code, now);
    return kForever;
  }
  MarkRunning(pod, false, now);
  return std::min(script.stop_time, grace) - elapsed;
}

}  // namespace muster
