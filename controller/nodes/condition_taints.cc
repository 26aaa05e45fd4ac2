#include <array>

#include "controller/nodes/health.h"
#include "controller/nodes/lifecycle.h"
#include "controller/nodes/nodes.h"
#include "controller/runtime/reconciler.h"
#include "store/codec/protobuf.h"
#include "store/rules/pod/pod.h"
#include "store/state/index.h"

namespace muster {
namespace {

constexpr auto kTaintOfCondition = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"MemoryPressure", "node.kubernetes.io/memory-pressure"},
    {"DiskPressure", "node.kubernetes.io/disk-pressure"},
    {"PIDPressure", "node.kubernetes.io/pid-pressure"},
    {"NetworkUnavailable", "node.kubernetes.io/network-unavailable"},
});

// Returns whether that changed anything.
bool SetTaint(corev1::NodeSpec& spec, std::string_view key, bool is_wanted, WallTime now) {
  const auto is_the_taint = [&](const corev1::Taint& taint) {
    return taint.key() == key && taint.effect() == "NoSchedule";
  };
  if (std::ranges::any_of(spec.taints(), is_the_taint) == is_wanted) return false;
  if (is_wanted) {
    corev1::Taint& taint = *spec.add_taints();
    taint.set_key(std::string(key));
    taint.set_effect("NoSchedule");
    SetTime(taint.mutable_time_added(), now);
  } else {
    EraseIf(spec.mutable_taints(), is_the_taint);
  }
  return true;
}

class ConditionTainter final : public Reconciler {
 public:
  ConditionTainter(std::string_view name, NodeScope scope) : Reconciler(name), scope_(scope) {}

 private:
  void Notice(const Event& event, const State& /*state*/) override {
    const Object& object = *event.object;
    if (object.Is(kNodes) &&
        (scope_ == NodeScope::kAllNodes || object.metadata().Label(kSourceLabel)))
      Wake(object.key);
  }

  Plan Reconcile(const Object& object, const State& /*state*/, Moment now) override {
    auto node = Parse<corev1::Node>(object.Versioned());
    bool is_changed = false;
    const auto set = [&](std::string_view key, bool is_wanted) {
      is_changed |= SetTaint(*node.mutable_spec(), key, is_wanted, now.wall);
    };
    // Of a node that has never said how it is, these two are left to whoever set or removed them.
    if (const Readiness readiness = Readiness::Of(object); !readiness.status.empty()) {
      // A minion that waits for its kubelet keeps the taint that it was born with.
      const bool is_waiting = readiness.status != "True" && !HasFailed(object);
      const std::string_view wanted = is_waiting ? kNotReadyTaint : TaintFor(readiness);
      for (const std::string_view key : {kNotReadyTaint, kUnreachableTaint})
        set(key, key == wanted);
    }
    for (const auto& [condition, key] : kTaintOfCondition)
      set(key, IsTrue(node.status().conditions(), condition));
    set("node.kubernetes.io/unschedulable", node.spec().unschedulable());
    if (!is_changed) return {};
    return {.writes = {UpdateRequest(node)}};
  }

  NodeScope scope_;
};

}  // namespace

std::unique_ptr<Controller> MakeConditionTainter(std::string_view name, NodeScope scope) {
  return std::make_unique<ConditionTainter>(name, scope);
}

}  // namespace muster
