// Each plan takes one step. What it writes wakes the Deployment again, for the next.
#include "controller/runtime/stopwatches.h"
#include "controller/scheduler/model/pod_fields.h"
#include "controller/workloads/deployment/sets.h"
#include "controller/workloads/deployment/status.h"
#include "controller/workloads/owner.h"
#include "controller/workloads/replica.h"
#include "controller/workloads/workloads.h"
#include "store/codec/protobuf.h"
#include "store/state/index.h"
#include "store/state/metadata_fields.h"

namespace muster {
namespace {

using appsv1::Deployment;

// Returns whether there is anything to write.
bool PlanStatus(const Rollout& rollout, RolloutStatus& status, Plan& plan,
                const appsv1::ReplicaSet* newest = nullptr) {
  if (rollout.current != nullptr) newest = &rollout.current->set;
  const Labels& annotations = rollout.deployment.metadata().annotations();
  const std::string_view revision = LabelOf(
      newest != nullptr ? newest->metadata().annotations() : annotations, kRevisionAnnotation);
  const bool is_renumbered = revision != LabelOf(annotations, kRevisionAnnotation);
  if (!is_renumbered && Equivalent(status.next(), rollout.deployment.status())) return false;
  Deployment next;
  *next.mutable_metadata() = rollout.deployment.metadata();
  *next.mutable_status() = status.next();
  if (is_renumbered)
    Slot(next.mutable_metadata()->mutable_annotations(), kRevisionAnnotation) = revision;
  plan.writes.push_back(UpdateRequest(next, "status"));
  return true;
}

class Deployments final : public Owner {
 public:
  explicit Deployments(std::string_view name)
      : Owner(name, "deployment-controller", ResourceOf<Deployment>(), {kReplicaSets}) {}

 private:
  Selector SelectorOf(const Object& workload) const override {
    return Selector(Parse<Deployment>(workload.bytes).spec().selector());
  }

  void NoticeOther(const Event& event, const State& /*state*/) override {
    if (draining_.empty() || !event.object->Is(kPods)) return;
    // A pod may also leave its set by being released.
    const Object& pod = event.before != nullptr ? *event.before : *event.object;
    if (const auto waiter = draining_.extract(ControllerView(pod).uid))
      WakeWorkload(waiter.mapped());
  }

  void Forget(const std::string& key) override {
    stalls_.Forget(key);
    refusals_.erase(key);
    absl::erase_if(draining_, [&](const auto& each) { return each.second == key; });
  }

  Plan Reconcile(const Object& object, const State& state, Moment now) override {
    Plan plan;
    Rollout rollout(object, Claim(object, kReplicaSets, state, plan));
    if (!plan.writes.empty()) return plan;
    RolloutStatus status(rollout, now.wall);
    if (object.metadata().is_terminating()) {
      PlanStatus(rollout, status, plan);
      return plan;
    }
    if (rollout.current != nullptr && Refresh(rollout))
      return {.writes = {UpdateRequest(rollout.current->set)}};

    status.NotePause();
    const bool is_paused = rollout.deployment.spec().paused();
    if (is_paused || IsRescaled(rollout)) PlanResizes(rollout, Rescale(rollout), plan);
    if (!is_paused && plan.writes.empty()) Advance(rollout, state, status, plan);
    // A status that is written beside a resize would show the generation as seen, and all as done.
    if (!plan.writes.empty()) return plan;

    if (!is_paused) status.NoteProgress();
    CheckDeadline(rollout, status, now, plan);
    PlanStatus(rollout, status, plan);
    if (is_paused || status.is_complete()) PlanTrimming(rollout, plan);
    return plan;
  }

  void Advance(Rollout& rollout, const State& state, RolloutStatus& status, Plan& plan) {
    if (!rollout.is_rolling()) {
      PlanResizes(rollout, StopOld(rollout), plan);
      if (!plan.writes.empty() || AwaitsOldPods(rollout, state)) return;
    }
    if (rollout.current == nullptr) return Begin(rollout, state, status, plan);
    PlanResizes(
        rollout,
        rollout.is_rolling() ? Roll(rollout) : Resizes{{rollout.current, rollout.replicas()}},
        plan);
  }

  bool AwaitsOldPods(const Rollout& rollout, const State& state) {
    for (const Stage& stage : rollout.stages) {
      if (&stage == rollout.current) continue;
      if (!stage.is_empty()) return true;
      const std::string& uid = stage.set.metadata().uid();
      const std::vector<ObjectPtr> pods = state.ListTerm(OwnedBy(uid), Concat(kPods, "/"));
      if (std::ranges::all_of(pods, [](const ObjectPtr& pod) { return IsFinished(pod->bytes); }))
        continue;
      draining_[uid] = rollout.object.key;
      return true;
    }
    return false;
  }

  void Begin(const Rollout& rollout, const State& state, RolloutStatus& status, Plan& plan) {
    const appsv1::ReplicaSet set = NextSet(rollout);
    const std::string& name = set.metadata().name();
    if (state.Find(Key{kReplicaSets, set.metadata().namespace_(), name}.ToString()) != nullptr) {
      status.next().set_collision_count(status.next().collision_count() + 1);
      return;
    }
    if (const auto refusal = refusals_.find(rollout.object.key); refusal != refusals_.end()) {
      status.SetProgress("False", "ReplicaSetCreateError", refusal->second);
      if (PlanStatus(rollout, status, plan)) return;
    }
    plan.writes.push_back(CreateRequest(set));
    status.SetProgress("True", "NewReplicaSetCreated",
                       Concat("Created new replica set \"", name, "\""));
    PlanStatus(rollout, status, plan, &set);
    if (set.spec().replicas() > 0)
      plan.remarks.push_back(ScalingRemark(name, 0, set.spec().replicas()));
  }

  void CheckDeadline(const Rollout& rollout, RolloutStatus& status, Moment now, Plan& plan) {
    const std::optional<WallTime> since = status.waits_since();
    if (!since) return stalls_.Forget(rollout.object.key);
    const Duration left =
        std::chrono::seconds(rollout.deployment.spec().progress_deadline_seconds()) -
        stalls_.Since(rollout.object.key, *since, now);
    left > Duration() ? plan.AgainAfter(left) : status.NoteTimeout();
  }

  void Written(const std::string& key, const Request& request,
               const absl::StatusOr<Outcome>& outcome, Cluster& cluster) override {
    if (request.verb != Verb::kCreate) return;
    if (outcome.ok()) return void(refusals_.erase(key));
    refusals_[key] = Concat("Failed to create new replica set \"",
                            MetadataView(request.body).name(), "\": ", MessageOf(outcome.status()));
    Tell(key, {true, "ReplicaSetCreateError", refusals_[key]}, cluster);
  }

  Stopwatches stalls_;
  StringMap<std::string> refusals_;  // By key, why its next set could not be made.
  StringMap<std::string> draining_;  // By the uid of a set, the key that waits for its pods to go.
};

}  // namespace

std::unique_ptr<Controller> MakeDeploymentController(std::string_view name) {
  return std::make_unique<Deployments>(name);
}

}  // namespace muster
