#include "controller/nodes/health.h"
#include "controller/nodes/lifecycle.h"
#include "controller/runtime/event_recorder.h"
#include "controller/runtime/reconciler.h"
#include "controller/runtime/stopwatches.h"
#include "store/codec/protobuf.h"
#include "store/rules/pod/tolerations.h"
#include "store/state/index.h"

namespace muster {
namespace {

using corev1::Pod;
using corev1::Taint;

// How long the pod bears the taint; nothing if for ever. Its first matching toleration decides.
std::optional<Duration> Patience(const Pod& pod, const Taint& taint) {
  for (const corev1::Toleration& toleration : pod.spec().tolerations()) {
    if (!Tolerates(toleration, taint)) continue;
    if (!toleration.has_toleration_seconds()) return std::nullopt;
    return SaturatedSeconds(toleration.toleration_seconds());
  }
  return Duration();
}

class TaintEvictor final : public Reconciler {
 public:
  TaintEvictor(std::string_view name, const Vigil& vigil) : Reconciler(name), vigil_(vigil) {}

 private:
  // A pod that has met a NoExecute taint.
  struct Exposure {
    Uptime since{};
    bool is_counting_down = false;
  };

  void Notice(const Event& event, const State& state) override {
    const Object& object = *event.object;
    if (object.Is(kNodes)) return NoticeNode(event, state);
    if ((taints_.empty() && exposures_.empty()) || !object.Is(kPods)) return;
    if (event.after() == nullptr) {
      exposures_.erase(object.key);
    } else if (taints_.contains(NodeOfPod(object.bytes))) {
      Expose(object, event.time.uptime);
    }
  }

  void NoticeNode(const Event& event, const State& state) {
    const std::string_view node = event.object->name();
    corev1::NodeSpec spec = event.after() != nullptr ? SpecOf(*event.object) : corev1::NodeSpec();
    EraseIf(spec.mutable_taints(),
            [](const Taint& taint) { return taint.effect() != "NoExecute"; });
    if (!spec.taints().empty()) {
      taints_[node] = spec.taints();
    } else if (taints_.erase(node) == 0) {
      return;
    }
    for (const ObjectPtr& pod : state.ListTerm(PodsOnNode(node))) Expose(*pod, event.time.uptime);
  }

  void Expose(const Object& pod, Uptime now) {
    if (pod.metadata().is_terminating()) return;
    exposures_.try_emplace(pod.key, Exposure{.since = now});
    Wake(pod.key);
  }

  Uptime DeadlineOf(const Pod& pod, Uptime exposed) const {
    const auto taints = taints_.find(pod.spec().node_name());
    if (taints == taints_.end()) return kNever;
    Uptime first = kNever;
    for (const Taint& taint : taints->second) {
      const std::optional<Duration> patience = Patience(pod, taint);
      if (!patience) continue;
      const Uptime deadline = std::max(exposed, vigil_.since()) + *patience;
      first = std::min(
          first, IsReadinessTaint(taint) ? std::max(deadline, vigil_.Confirms(exposed)) : deadline);
    }
    return first;
  }

  Plan Reconcile(const Object& object, const State& state, Moment now) override {
    const auto exposure = exposures_.find(object.key);
    if (exposure == exposures_.end() || object.metadata().is_terminating()) return {};
    auto pod = Parse<Pod>(object.Versioned());
    const Uptime deadline = DeadlineOf(pod, exposure->second.since);
    Plan plan;
    const auto announce = [&](std::string_view what) {
      const std::string message =
          Concat(what, " Pod ", pod.metadata().namespace_(), "/", pod.metadata().name());
      if (auto event = recorder_.RequestIfNew(object, {false, "TaintManagerEviction", message},
                                              state, now.wall))
        plan.writes.push_back(*std::move(event));
    };
    if (deadline == kNever) {
      if (exposure->second.is_counting_down) announce("Cancelling deletion of");
      exposures_.erase(exposure);
    } else if (deadline > now.uptime) {
      exposure->second.is_counting_down = true;
      plan.again_after = deadline - now.uptime;
    } else {
      SetCondition(pod.mutable_status()->mutable_conditions(),
                   {"DisruptionTarget", "True", "DeletionByTaintManager",
                    "Taint manager: deleting due to NoExecute taint"},
                   now.wall);
      plan.writes = {UpdateRequest(pod, "status"), DeleteRequest(object, Propagation::kDefault)};
      announce("Marking for deletion");
    }
    return plan;
  }

  const Vigil& vigil_;
  StringMap<Repeated<Taint>> taints_;  // The NoExecute taints of each node that has any.
  StringMap<Exposure> exposures_;      // By the pod's key.
  EventRecorder recorder_{"taint-eviction-controller"};
};

}  // namespace

std::unique_ptr<Controller> MakeTaintEvictor(std::string_view name, const Vigil& vigil) {
  return std::make_unique<TaintEvictor>(name, vigil);
}

}  // namespace muster
