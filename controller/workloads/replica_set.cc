// ReplicaSets and ReplicationControllers.
#include "controller/workloads/owner.h"
#include "controller/workloads/replica.h"
#include "controller/workloads/workloads.h"
#include "store/codec/protobuf.h"
#include "store/rules/conditions.h"
#include "store/schema/proto/apps_v1.pb.h"
#include "store/state/index.h"

namespace muster {
namespace {

template <typename T>
class Replicas final : public Owner {
 public:
  Replicas(std::string_view name, std::string_view component)
      : Owner(name, component, ResourceOf<T>(), {kPods}) {}

 private:
  Selector SelectorOf(const Object& workload) const override {
    return Selector(Parse<T>(workload.bytes).spec().selector());
  }

  void Forget(const std::string& key) override { refusals_.erase(key); }

  Plan Reconcile(const Object& object, const State& state, Moment now) override {
    Plan plan;
    std::vector<Replica> replicas = ReplicasOf(Claim(object, kPods, state, plan));
    if (!plan.writes.empty()) return plan;
    const int64_t room = RoomBeside(replicas);
    std::erase_if(replicas, std::not_fn(&Replica::is_active));

    T workload = Parse<T>(object.Versioned());
    const int64_t wanted = workload.spec().replicas();
    const int64_t missing = object.metadata().is_terminating() ? 0 : wanted - std::ssize(replicas);
    if (missing <= 0) refusals_.erase(object.key);
    if (missing < 0) {
      SortForDeletion(replicas);
      for (int64_t i = 0; i < std::min(-missing, kMostWritesAtOnce); ++i)
        plan.writes.push_back(DeleteRequest(*replicas[i].object));
      return plan;
    }
    // It comes first, so that it shows a refusal that ends the plan.
    PlanStatus(workload, object.key, replicas, now.wall, plan);
    if (missing > 0 && !Pauses(object, wanted, now.uptime, plan)) {
      plan.writes.insert(plan.writes.end(), std::min(missing, room),
                         CreateRequest(PodFrom(object, workload.spec().template_())));
    }
    return plan;
  }

  void PlanStatus(T& workload, const std::string& key, const std::vector<Replica>& replicas,
                  WallTime now, Plan& plan) const {
    const auto before = workload.status();
    auto& status = *workload.mutable_status();
    const Selector template_labels(workload.spec().template_().metadata().labels());
    const auto count = [&](auto holds) {
      return static_cast<int32_t>(std::ranges::count_if(replicas, holds));
    };
    status.set_replicas(static_cast<int32_t>(replicas.size()));
    status.set_fully_labeled_replicas(
        count([&](const Replica& each) { return Selects(template_labels, *each.object); }));
    status.set_ready_replicas(count(&Replica::is_ready));
    status.set_available_replicas(count([&](const Replica& each) {
      return each.IsAvailable(workload.spec().min_ready_seconds(), now, plan);
    }));
    status.set_observed_generation(workload.metadata().generation());
    if (const auto refusal = refusals_.find(key); refusal != refusals_.end()) {
      SetCondition(status.mutable_conditions(),
                   {"ReplicaFailure", "True", "FailedCreate", refusal->second}, now);
    } else {
      EraseIf(status.mutable_conditions(),
              [](const auto& each) { return each.type() == "ReplicaFailure"; });
    }
    if (!Equivalent(before, status)) plan.writes.push_back(UpdateRequest(workload, "status"));
  }

  void Written(const std::string& key, const Request& request,
               const absl::StatusOr<Outcome>& outcome, Cluster& cluster) override {
    Owner::Written(key, request, outcome, cluster);
    if (request.verb != Verb::kCreate) return;
    outcome.ok() ? void(refusals_.erase(key))
                 : void(refusals_.try_emplace(key, MessageOf(outcome.status())));
  }

  StringMap<std::string> refusals_;  // By key, the first since a pod was last created.
};

}  // namespace

std::unique_ptr<Controller> MakeReplicaSetController(std::string_view name) {
  return std::make_unique<Replicas<appsv1::ReplicaSet>>(name, "replicaset-controller");
}

std::unique_ptr<Controller> MakeReplicationController(std::string_view name) {
  return std::make_unique<Replicas<corev1::ReplicationController>>(name, "replication-controller");
}

}  // namespace muster
