#include "controller/nodes/nodes.h"
#include "controller/runtime/reconciler.h"
#include "store/codec/protobuf.h"
#include "store/rules/conditions.h"
#include "store/rules/pod/pod.h"
#include "store/state/index.h"

namespace muster {
namespace {

class ReadinessTainter final : public Reconciler {
 public:
  ReadinessTainter(std::string_view name, NodeScope scope) : Reconciler(name), scope_(scope) {}

 private:
  void Notice(const Event& event, const State& /*state*/) override {
    const Object& object = *event.object;
    if (object.Is(kNodes) &&
        (scope_ == NodeScope::kAllNodes || object.metadata().Label(kSourceLabel)))
      Wake(object.key);
  }

  Plan Reconcile(const Object& object, const State& /*state*/, Moment /*now*/) override {
    auto node = Parse<corev1::Node>(object.Versioned());
    const auto* ready = FindCondition(node.status().conditions(), "Ready");
    const auto is_the_taint = [](const corev1::Taint& taint) {
      return taint.key() == kNotReadyTaint && taint.effect() == "NoSchedule";
    };
    const bool is_tainted = std::ranges::any_of(node.spec().taints(), is_the_taint);
    // Of a node that has never said how it is, the taint is left to whoever set or removed it.
    if (ready == nullptr || is_tainted == (ready->status() != "True")) return {};
    if (is_tainted) {
      EraseIf(node.mutable_spec()->mutable_taints(), is_the_taint);
    } else {
      corev1::Taint& taint = *node.mutable_spec()->add_taints();
      taint.set_key(std::string(kNotReadyTaint));
      taint.set_effect("NoSchedule");
    }
    return {.writes = {UpdateRequest(node)}};
  }

  NodeScope scope_;
};

}  // namespace

std::unique_ptr<Controller> MakeReadinessTainter(std::string_view name, NodeScope scope) {
  return std::make_unique<ReadinessTainter>(name, scope);
}

}  // namespace muster
