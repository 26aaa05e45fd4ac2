#include "controller/nodes/health.h"
#include "controller/nodes/lifecycle.h"
#include "controller/runtime/event_recorder.h"
#include "controller/runtime/reconciler.h"
#include "store/codec/protobuf.h"
#include "store/state/index.h"

namespace muster {
namespace {

// The kubelet makes them Ready again.
class PodReadinessMarker final : public Reconciler {
 public:
  using Reconciler::Reconciler;

 private:
  void Notice(const Event& event, const State& state) override {
    const Object* node = event.after();
    if (node == nullptr || !node->Is(kNodes) || !HasFailed(*node) ||
        (event.before != nullptr && HasFailed(*event.before)))
      return;
    for (const ObjectPtr& pod : state.ListTerm(PodsOnNode(node->name()))) Wake(pod->key);
  }

  Plan Reconcile(const Object& object, const State& state, Moment now) override {
    const ObjectPtr& node = FindNode(state, NodeOfPod(object.bytes));
    if (node == nullptr || !HasFailed(*node)) return {};
    auto pod = Parse<corev1::Pod>(object.Versioned());
    const corev1::PodCondition* ready = FindCondition(pod.status().conditions(), "Ready");
    if (ready == nullptr || ready->status() == "False") return {};
    SetCondition(pod.mutable_status()->mutable_conditions(), {"Ready", "False"}, now.wall);
    return {.writes = {UpdateRequest(pod, "status")}};
  }

  void Written(const std::string& /*key*/, const Request& /*request*/,
               const absl::StatusOr<Outcome>& outcome, Cluster& cluster) override {
    if (!outcome.ok()) return;
    recorder_.Record(*outcome->object, {true, "NodeNotReady", "Node is not ready"}, cluster);
  }

  EventRecorder recorder_{kNodeController};
};

}  // namespace

std::unique_ptr<Controller> MakePodReadinessMarker(std::string_view name) {
  return std::make_unique<PodReadinessMarker>(name);
}

}  // namespace muster
