#include "controller/simulation/pod_status.h"

#include "store/base/text.h"
#include "store/codec/wire.h"
#include "store/rules/conditions.h"
#include "store/rules/pod/pod.h"

namespace muster {
namespace {

using corev1::Container;
using corev1::ContainerStatus;
using corev1::Pod;
using corev1::PodStatus;

// Calls `edit(container, its status)` for each, having made the statuses match the containers.
template <typename Edit>
void EditEach(const Repeated<Container>& containers, Repeated<ContainerStatus>& statuses,
              Edit edit) {
  if (!std::ranges::equal(containers, statuses, {}, &Container::name, &ContainerStatus::name)) {
    statuses.Clear();
    for (const Container& container : containers) {
      ContainerStatus& status = *statuses.Add();
      status.set_name(container.name());
      status.set_image(container.image());
    }
  }
  for (int i = 0; i < containers.size(); ++i) edit(containers[i], statuses[i]);
}

template <typename Edit>
void EditContainers(Pod& pod, Edit edit) {
  EditEach(pod.spec().containers(), *pod.mutable_status()->mutable_container_statuses(), edit);
}

template <typename Edit>
void EditInitContainers(Pod& pod, Edit edit) {
  EditEach(pod.spec().init_containers(), *pod.mutable_status()->mutable_init_container_statuses(),
           edit);
}

void Wait(ContainerStatus& status, std::string_view reason, std::string_view message) {
  status.clear_state();
  status.mutable_state()->mutable_waiting()->set_reason(std::string(reason));
  status.mutable_state()->mutable_waiting()->set_message(std::string(message));
  status.set_ready(false);
  status.set_started(false);
}

void Exit(ContainerStatus& status, int exit_code, WallTime now) {
  if (status.state().has_terminated()) return;
  const WallTime start =
      status.state().has_running() ? TimeOf(status.state().running().started_at()) : now;
  status.clear_state();
  corev1::ContainerStateTerminated& end = *status.mutable_state()->mutable_terminated();
  end.set_exit_code(exit_code);
  end.set_reason(exit_code == 0 ? "Completed" : "Error");
  SetTime(end.mutable_started_at(), start);
  SetTime(end.mutable_finished_at(), now);
  status.set_ready(false);
  status.set_started(false);
}

void Run(const Container& container, ContainerStatus& status, WallTime now) {
  if (status.state().has_running()) {
    if (status.image() == container.image()) return;
    Exit(status, 0, now);
    *status.mutable_last_state() = status.state();
  }
  if (status.last_state().has_terminated() && status.restart_count() < INT32_MAX)
    status.set_restart_count(status.restart_count() + 1);
  status.set_image(container.image());
  status.clear_state();
  SetTime(status.mutable_state()->mutable_running()->mutable_started_at(), now);
  status.set_started(true);
}

// Returns "[a b]", or nothing if all are ready.
std::string UnreadyAmong(const Repeated<ContainerStatus>& statuses) {
  std::vector<std::string_view> names;
  for (const ContainerStatus& status : statuses) {
    if (!status.ready()) names.push_back(status.name());
  }
  return names.empty() ? "" : Concat("[", Join(names, " "), "]");
}

std::string ClosedGatesOf(const Pod& pod) {
  std::vector<std::string> closed;
  for (const corev1::PodReadinessGate& gate : pod.spec().readiness_gates()) {
    const std::string name = Concat("pod readiness gate ", Quoted(gate.condition_type()));
    const auto* condition = FindCondition(pod.status().conditions(), gate.condition_type());
    if (condition == nullptr) {
      closed.push_back(Concat("corresponding condition of ", name, " does not exist."));
    } else if (condition->status() != "True") {
      closed.push_back(
          Concat("the status of ", name, " is not \"True\", but ", condition->status()));
    }
  }
  return Join(closed, ", ");
}

// Sets the phase, and all that follows from it and from the containers' statuses.
void Conclude(Pod& pod, std::string_view phase, WallTime now) {
  PodStatus& status = *pod.mutable_status();
  status.set_phase(std::string(phase));
  status.set_observed_generation(pod.metadata().generation());
  if (!status.has_start_time()) SetTime(status.mutable_start_time(), now);
  // A condition holds unless there is a reason why not.
  const auto set = [&](std::string_view type, std::string_view reason = {},
                       std::string_view message = {}) {
    SetCondition(status.mutable_conditions(),
                 {type, reason.empty() ? "True" : "False", reason, message}, now);
  };
  const bool has_sandbox = !HasFinished(pod) && !status.pod_ip().empty();
  SetCondition(status.mutable_conditions(),
               {"PodReadyToStartContainers", has_sandbox ? "True" : "False"}, now);
  if (phase == "Pending" && !pod.spec().init_containers().empty()) {
    set("Initialized", "ContainersNotInitialized",
        "containers with incomplete status: " + UnreadyAmong(status.init_container_statuses()));
  } else if (!HasFinished(pod)) {
    set("Initialized");
  }
  if (HasFinished(pod)) {
    for (const char* type : {"Ready", "ContainersReady"})
      set(type, phase == "Failed" ? "PodFailed" : "PodCompleted");
  } else if (const std::string names = UnreadyAmong(status.container_statuses()); !names.empty()) {
    for (const char* type : {"Ready", "ContainersReady"})
      set(type, "ContainersNotReady", "containers with unready status: " + names);
  } else {
    const std::string gates = ClosedGatesOf(pod);
    set("Ready", gates.empty() ? "" : "ReadinessGatesNotReady", gates);
    set("ContainersReady");
  }
  set("PodScheduled");
}

}  // namespace

PodStage StageOf(std::string_view pod) {
  const std::string_view status = BytesAt(pod, {Pod::kStatusFieldNumber});
  const std::string_view phase = BytesAt(status, {PodStatus::kPhaseFieldNumber});
  if (phase == "Pending") return PodStage::kUnstarted;
  if (IsOneOf(phase, {"Succeeded", "Failed"})) return PodStage::kFinished;
  const std::string_view waiting =
      BytesAt(status, {PodStatus::kContainerStatusesFieldNumber, ContainerStatus::kStateFieldNumber,
                       corev1::ContainerState::kWaitingFieldNumber});
  return waiting.empty() ? PodStage::kRunning : PodStage::kBackingOff;
}

void MarkWaiting(Pod& pod, std::string_view reason, std::string_view message, WallTime now) {
  const auto wait = [&](const Container&, ContainerStatus& status) {
    Wait(status, reason, message);
  };
  EditInitContainers(pod, wait);
  EditContainers(pod, wait);
  Conclude(pod, "Pending", now);
}

void MarkRunning(Pod& pod, bool are_ready, WallTime now) {
  EditInitContainers(pod, [&](const Container& container, ContainerStatus& status) {
    IsSidecar(container) ? Run(container, status, now) : Exit(status, 0, now);
    status.set_ready(true);
  });
  EditContainers(pod, [&](const Container& container, ContainerStatus& status) {
    Run(container, status, now);
    status.set_ready(are_ready);
  });
  Conclude(pod, "Running", now);
}

void MarkBackingOff(Pod& pod, int exit_code, Duration back_off, WallTime now) {
  const metav1::ObjectMeta& metadata = pod.metadata();
  EditContainers(pod, [&](const Container& container, ContainerStatus& status) {
    Exit(status, exit_code, now);
    *status.mutable_last_state() = status.state();
    Wait(status, "CrashLoopBackOff",
         Concat("back-off ", FormatAge(back_off), " restarting failed container=", container.name(),
                " pod=", metadata.name(), "_", metadata.namespace_(), "(", metadata.uid(), ")"));
  });
  Conclude(pod, "Running", now);
}

void MarkFinished(Pod& pod, int exit_code, WallTime now) {
  EditInitContainers(pod, [&](const Container&, ContainerStatus& status) {
    if (status.state().has_running()) Exit(status, 0, now);
  });
  EditContainers(pod,
                 [&](const Container&, ContainerStatus& status) { Exit(status, exit_code, now); });
  Conclude(pod, exit_code == 0 ? "Succeeded" : "Failed", now);
}

}  // namespace muster
