#include "store/rules/pod/pod.h"

#include "apiserver/table/cells.h"
#include "store/base/text.h"
#include "store/rules/conditions.h"

namespace muster {
namespace {

using corev1::ContainerStatus;

struct Restarts {
  void Count(const ContainerStatus& container) {
    count += container.restart_count();
    const metav1::Time& finished = container.last_state().terminated().finished_at();
    if (finished.seconds() > last.seconds()) last = finished;
  }

  int64_t count = 0;
  metav1::Time last;
};

struct Summary {
  std::string status;
  int ready = 0;
  Restarts restarts;
};

std::string ReasonOf(const corev1::ContainerStateTerminated& end) {
  if (!end.reason().empty()) return end.reason();
  return end.signal() != 0 ? fmt::format("Signal:{}", end.signal())
                           : fmt::format("ExitCode:{}", end.exit_code());
}

// Returns whether the pod is past its init containers. If so, only sidecars' restarts count.
bool SummarizeInit(const corev1::Pod& pod, Summary& summary) {
  ViewSet sidecars;
  for (const corev1::Container& container : pod.spec().init_containers()) {
    if (IsSidecar(container)) sidecars.insert(container.name());
  }
  Restarts of_sidecars;
  bool is_past = true;
  for (int i = 0; is_past && i < pod.status().init_container_statuses_size(); ++i) {
    const ContainerStatus& container = pod.status().init_container_statuses(i);
    const bool is_sidecar = sidecars.contains(container.name());
    const corev1::ContainerState& state = container.state();
    summary.restarts.Count(container);
    if (is_sidecar) of_sidecars.Count(container);
    if (state.has_terminated() && state.terminated().exit_code() == 0) continue;
    if (is_sidecar && container.started()) {
      summary.ready += container.ready() ? 1 : 0;
      continue;
    }
    is_past = false;
    summary.status = "Init:" + (state.has_terminated() ? ReasonOf(state.terminated())
                                : !IsOneOf(state.waiting().reason(), {"", "PodInitializing"})
                                    ? state.waiting().reason()
                                    : fmt::format("{}/{}", i, pod.spec().init_containers_size()));
  }
  is_past |= IsTrue(pod.status().conditions(), "Initialized");
  if (is_past) summary.restarts = of_sidecars;
  return is_past;
}

// The first container that has something to say gives the status.
void SummarizeContainers(const corev1::Pod& pod, Summary& summary) {
  bool is_any_running = false;
  const auto& containers = pod.status().container_statuses();
  for (auto container = containers.rbegin(); container != containers.rend(); ++container) {
    const corev1::ContainerState& state = container->state();
    summary.restarts.Count(*container);
    if (!state.waiting().reason().empty()) {
      summary.status = state.waiting().reason();
    } else if (state.has_terminated()) {
      summary.status = ReasonOf(state.terminated());
    } else if (container->ready() && state.has_running()) {
      is_any_running = true;
      ++summary.ready;
    }
  }
  if (summary.status == "Completed" && is_any_running)
    summary.status = IsTrue(pod.status().conditions(), "Ready") ? "Running" : "NotReady";
}

std::string ReadinessGates(const corev1::Pod& pod) {
  const auto& gates = pod.spec().readiness_gates();
  if (gates.empty()) return "<none>";
  ViewSet met;
  for (const corev1::PodCondition& condition : pod.status().conditions()) {
    if (condition.status() == "True") met.insert(condition.type());
  }
  const auto open = std::ranges::count_if(
      gates, [&](const auto& gate) { return met.contains(gate.condition_type()); });
  return fmt::format("{}/{}", open, gates.size());
}

}  // namespace

Json::Array PodCells(const corev1::Pod& pod, WallTime now) {
  const corev1::PodStatus& status = pod.status();
  Summary summary{.status = status.reason().empty() ? status.phase() : status.reason()};
  const auto* scheduled = FindCondition(status.conditions(), "PodScheduled");
  if (scheduled != nullptr && scheduled->reason() == "SchedulingGated")
    summary.status = scheduled->reason();
  if (SummarizeInit(pod, summary)) SummarizeContainers(pod, summary);
  if (pod.metadata().has_deletion_timestamp()) {
    summary.status = status.reason() == "NodeLost" ? "Unknown"
                     : HasFinished(pod)            ? summary.status
                                                   : "Terminating";
  }
  std::string restarts = std::to_string(summary.restarts.count);
  if (summary.restarts.count > 0 && summary.restarts.last.has_seconds())
    restarts += Concat(" (", Since(summary.restarts.last, now), " ago)");
  const auto total =
      pod.spec().containers_size() + std::ranges::count_if(pod.spec().init_containers(), IsSidecar);
  return {pod.metadata().name(),
          fmt::format("{}/{}", summary.ready, total),
          summary.status,
          restarts,
          AgeOf(pod, now),
          OrNone(status.pod_ip()),
          OrNone(pod.spec().node_name()),
          OrNone(status.nominated_node_name()),
          ReadinessGates(pod)};
}

}  // namespace muster
