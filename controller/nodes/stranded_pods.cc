#include "controller/nodes/health.h"
#include "controller/nodes/lifecycle.h"
#include "controller/nodes/nodes.h"
#include "controller/runtime/reconciler.h"
#include "store/codec/protobuf.h"
#include "store/rules/pod/pod.h"
#include "store/state/index.h"

namespace muster {
namespace {

// A node may be about to register, or to do so again.
constexpr Duration kWaitForNode = std::chrono::seconds(40);

// Whether somebody has vouched that the machine is off.
bool IsOutOfService(const Object& node) {
  return Readiness::Of(node).status != "True" &&
         FindBy(SpecOf(node).taints(), &corev1::Taint::key, "node.kubernetes.io/out-of-service") !=
             nullptr;
}

// The phase comes first, for an owner whose finalizer waits for the pod to finish.
Plan Collect(const Object& object, const std::optional<Condition>& why, WallTime now) {
  Plan plan;
  if (auto pod = Parse<corev1::Pod>(object.Versioned()); !HasFinished(pod)) {
    pod.mutable_status()->set_phase("Failed");
    pod.mutable_status()->set_observed_generation(pod.metadata().generation());
    if (why) SetCondition(pod.mutable_status()->mutable_conditions(), *why, now);
    plan.writes.push_back(UpdateRequest(pod, "status"));
  }
  plan.writes.emplace_back(DeleteRequest(object, Propagation::kDefault)).deletion.grace_seconds = 0;
  return plan;
}

class StrandedPodCollector final : public Reconciler {
 public:
  StrandedPodCollector(std::string_view name, const Vigil& vigil)
      : Reconciler(name), vigil_(vigil) {}

 private:
  struct Orphan {
    Uptime since{};
    bool may_get_node_back = true;
  };

  void Notice(const Event& event, const State& state) override {
    if (event.object->Is(kPods)) NoticePod(event, state);
    if (event.object->Is(kNodes)) NoticeNode(event, state);
  }

  void NoticePod(const Event& event, const State& state) {
    const Object& pod = *event.object;
    if (event.after() == nullptr) {
      orphans_.erase(pod.key);
      return;
    }
    const Object* before = event.before.get();
    if (pod.metadata().is_terminating() &&
        (before == nullptr || !before->metadata().is_terminating()))
      Wake(pod.key);
    const std::string_view node = NodeOfPod(pod.bytes);
    const bool is_newly_bound =
        !node.empty() && (before == nullptr || NodeOfPod(before->bytes).empty());
    if (is_newly_bound && FindNode(state, node) == nullptr) NoteOrphan(pod, {event.time.uptime});
  }

  void NoticeNode(const Event& event, const State& state) {
    const Object& node = *event.object;
    const bool is_gone = event.after() == nullptr;
    if (!is_gone && !IsOutOfService(node)) return;
    // The registry has done its own waiting before it removes a minion.
    const bool is_retired = event.actor.is_controller && node.metadata().Label(kSourceLabel);
    for (const ObjectPtr& pod : state.ListTerm(PodsOnNode(node.name())))
      is_gone ? NoteOrphan(*pod, {event.time.uptime, !is_retired}) : Wake(pod->key);
  }

  void NoteOrphan(const Object& pod, Orphan orphan) {
    orphans_[pod.key] = orphan;
    Wake(pod.key);
  }

  Plan Reconcile(const Object& pod, const State& state, Moment now) override {
    const bool is_terminating = pod.metadata().is_terminating();
    const std::string_view name = NodeOfPod(pod.bytes);
    if (name.empty()) return is_terminating ? Collect(pod, std::nullopt, now.wall) : Plan();
    if (const ObjectPtr& node = FindNode(state, name)) {
      orphans_.erase(pod.key);
      return is_terminating && IsOutOfService(*node) ? Collect(pod, std::nullopt, now.wall)
                                                     : Plan();
    }
    const Orphan orphan = orphans_.try_emplace(pod.key, Orphan{now.uptime}).first->second;
    const Uptime deadline = std::max(orphan.since + kWaitForNode, vigil_.Confirms(orphan.since));
    if (orphan.may_get_node_back && now.uptime < deadline)
      return {.again_after = deadline - now.uptime};
    return Collect(
        pod, {{"DisruptionTarget", "True", "DeletionByPodGC", "PodGC: node no longer exists"}},
        now.wall);
  }

  const Vigil& vigil_;
  StringMap<Orphan> orphans_;  // The pods whose node does not exist, by key.
};

}  // namespace

std::unique_ptr<Controller> MakeStrandedPodCollector(std::string_view name, const Vigil& vigil) {
  return std::make_unique<StrandedPodCollector>(name, vigil);
}

}  // namespace muster
