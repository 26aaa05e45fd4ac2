#include "controller/nodes/nodes.h"
#include "controller/runtime/reconciler.h"
#include "store/codec/protobuf.h"
#include "store/rules/conditions.h"
#include "store/rules/pod/pod.h"
#include "store/state/index.h"

namespace muster {
namespace {

using corev1::Pod;

void SetStarted(const corev1::Container& container, bool keeps_running, WallTime now,
                corev1::ContainerStatus& status) {
  status.set_name(container.name());
  status.set_image(container.image());
  status.set_ready(true);
  status.set_started(keeps_running);
  if (keeps_running)
    return SetTime(status.mutable_state()->mutable_running()->mutable_started_at(), now);
  corev1::ContainerStateTerminated& end = *status.mutable_state()->mutable_terminated();
  end.set_reason("Completed");
  SetTime(end.mutable_started_at(), now);
  SetTime(end.mutable_finished_at(), now);
}

Request Start(Pod pod, WallTime now) {
  corev1::PodStatus& status = *pod.mutable_status();
  status.set_phase("Running");
  status.set_observed_generation(pod.metadata().generation());
  SetTime(status.mutable_start_time(), now);
  for (const char* type :
       {"PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled"}) {
    SetCondition(status.mutable_conditions(), {type, "True"}, now);
  }
  status.clear_init_container_statuses();
  status.clear_container_statuses();
  for (const auto& each : pod.spec().init_containers())
    SetStarted(each, IsSidecar(each), now, *status.add_init_container_statuses());
  for (const auto& each : pod.spec().containers())
    SetStarted(each, true, now, *status.add_container_statuses());
  return UpdateRequest(pod, "status");
}

// A pod whose status a test has set to anything else is left as it is.
bool IsUnstarted(const Object& pod) {
  return BytesAt(pod.bytes, {Pod::kStatusFieldNumber, corev1::PodStatus::kPhaseFieldNumber}) ==
         "Pending";
}

class Simulator final : public Reconciler {
 public:
  using Reconciler::Reconciler;

 private:
  void Notice(const Event& event, const State& state) override {
    const Object& object = *event.object;
    if (event.after() == nullptr) return;
    if (object.Is(kPods)) {
      if (!NodeOfPod(object.bytes).empty() &&
          (IsUnstarted(object) || object.metadata().is_terminating()))
        Wake(object.key);
    } else if (object.Is(kNodes)) {
      Wake(object.key);
      if (event.type != EventType::kAdded) return;
      for (const ObjectPtr& pod : state.ListTerm(PodsOnNode(object.name()))) {
        if (IsUnstarted(*pod)) Wake(pod->key);
      }
    }
  }

  Plan Reconcile(const Object& object, const State& state, Moment now) override {
    return object.Is(kNodes) ? RunNode(object, now.wall) : RunPod(object, state, now.wall);
  }

  static Plan RunNode(const Object& object, WallTime now) {
    auto node = Parse<corev1::Node>(object.Versioned());
    if (IsTrue(node.status().conditions(), "Ready")) return {};
    SetCondition(node.mutable_status()->mutable_conditions(),
                 {"Ready", "True", "Simulated", "Muster plays this node's kubelet"}, now);
    return {.writes = {UpdateRequest(node, "status")}};
  }

  static Plan RunPod(const Object& object, const State& state, WallTime now) {
    if (object.metadata().is_terminating()) {
      Request request = DeleteRequest(object, Propagation::kDefault);
      request.deletion.grace_seconds = 0;
      return {.writes = {std::move(request)}};
    }
    if (!IsUnstarted(object) ||
        state.Find(Key{kNodes, "", NodeOfPod(object.bytes)}.ToString()) == nullptr)
      return {};
    return {.writes = {Start(Parse<Pod>(object.Versioned()), now)}};
  }
};

}  // namespace

std::unique_ptr<Controller> MakeSimulator(std::string_view name) {
  return std::make_unique<Simulator>(name);
}

}  // namespace muster
