#include "controller/workloads/replicas.h"

#include "controller/runtime/event_recorder.h"
#include "controller/runtime/owning.h"
#include "store/codec/protobuf.h"
#include "store/rules/conditions.h"
#include "store/rules/pod/pod.h"
#include "store/schema/proto/apps_v1.pb.h"
#include "store/state/index.h"

namespace muster {
namespace {

using namespace std::chrono_literals;
using corev1::Pod;

// A plan at most doubles the pods, so that a template that is refused wastes little.
constexpr int64_t kFewestAtOnce = 64;
constexpr int64_t kMostAtOnce = 10'000;
// Creation waits while this many have no node, or a slip in `replicas` would fill the memory.
constexpr int64_t kMostUnbound = 50'000;

// What matters of a pod that has not finished and is not being deleted.
struct Replica {
  const Object* object = nullptr;
  std::string node;
  bool is_running = false;
  std::optional<WallTime> ready_since;
  int64_t deletion_cost = 0;
  int64_t created_seconds = 0;
};

std::vector<Replica> ActiveReplicas(const std::vector<ObjectPtr>& pods) {
  std::vector<Replica> replicas;
  for (const ObjectPtr& object : pods) {
    const auto pod = Parse<Pod>(WithField(object->bytes, Pod::kSpecFieldNumber, ""));
    if (HasFinished(pod) || pod.metadata().has_deletion_timestamp()) continue;
    const auto* ready = FindCondition(pod.status().conditions(), "Ready");
    replicas.push_back({
        .object = object.get(),
        .node = std::string(NodeOfPod(object->bytes)),
        .is_running = pod.status().phase() == "Running",
        .ready_since = ready != nullptr && ready->status() == "True"
                           ? std::optional(TimeOf(ready->last_transition_time()))
                           : std::nullopt,
        .deletion_cost =
            ParseInteger<int32_t>(
                LabelOf(pod.metadata().annotations(), "controller.kubernetes.io/pod-deletion-cost"))
                .value_or(0),
        .created_seconds = pod.metadata().creation_timestamp().seconds(),
    });
  }
  return replicas;
}

// The least useful go first, then those on crowded nodes, then the youngest.
void SortForDeletion(std::vector<Replica>& replicas) {
  StringMap<int> crowding;
  for (const Replica& replica : replicas) ++crowding[replica.node];
  std::ranges::stable_sort(replicas, {}, [&](const Replica& each) {
    return std::tuple(!each.node.empty(), each.is_running, each.ready_since.has_value(),
                      each.deletion_cost, -crowding[each.node], -each.created_seconds);
  });
}

Request NewPod(const Object& owner, const corev1::PodTemplateSpec& from) {
  Pod pod;
  metav1::ObjectMeta& metadata = *pod.mutable_metadata();
  metadata.set_generate_name(
      Concat(owner.name(), CheckDnsSubdomain(Concat(owner.name(), "a")).empty() ? "-" : ""));
  metadata.set_namespace_(std::string(owner.metadata().namespace_name()));
  *metadata.mutable_labels() = from.metadata().labels();
  *metadata.mutable_annotations() = from.metadata().annotations();
  *metadata.mutable_finalizers() = from.metadata().finalizers();
  *metadata.add_owner_references() = ControlledBy(owner);
  *pod.mutable_spec() = from.spec();
  return CreateRequest(pod);
}

template <typename T>
class Replicas final : public Reconciler {
 public:
  Replicas(std::string_view name, std::string_view component)
      : Reconciler(name), recorder_(component) {}

 private:
  void Notice(const Event& event, const State& state) override {
    const Object& object = *event.object;
    if (object.Is(resource_.storage_name)) return NoticeWorkload(event);
    if (selectors_.empty() || !object.Is(kPods)) return;
    if (event.before != nullptr) WakeController(*event.before, state);
    if (WakeController(object, state) || event.after() == nullptr) return;
    const std::string prefix = resource_.Prefix(Key::Parse(object.key).namespace_name);
    for (auto at = selectors_.lower_bound(prefix);
         at != selectors_.end() && at->first.starts_with(prefix); ++at) {
      if (Selects(at->second, object)) Wake(at->first);
    }
  }

  void NoticeWorkload(const Event& event) {
    const std::string& key = event.object->key;
    if (event.after() != nullptr) {
      selectors_[key] = Selector(Parse<T>(event.object->bytes).spec().selector());
    } else {
      selectors_.erase(key);
      refusals_.erase(key);
    }
    Wake(key);
  }

  // Returns whether the pod has a controller, of whatever kind.
  bool WakeController(const Object& pod, const State& state) {
    const auto controller = ControllerOf(pod);
    const auto key = controller ? OwnerKey(state, pod, *controller) : std::nullopt;
    if (key && selectors_.contains(*key)) Wake(*key);
    return controller.has_value();
  }

  Plan Reconcile(const Object& object, const State& state, Moment now) override {
    T workload = Parse<T>(object.Versioned());
    Plan plan;
    const ClaimedPods claim = ClaimPods(object, selectors_.at(object.key), state, plan);
    // Every change of a pod wakes its workload, so a large one must not be counted at each.
    if (claim.examined > 100) plan.rest = 10us * claim.examined;
    if (!plan.writes.empty()) return plan;

    std::vector<Replica> replicas = ActiveReplicas(claim.pods);
    const int64_t missing = workload.metadata().has_deletion_timestamp()
                                ? 0
                                : workload.spec().replicas() - std::ssize(replicas);
    if (missing <= 0) refusals_.erase(object.key);
    PlanStatus(workload, object.key, replicas, now.wall, plan);
    if (missing > 0) {
      const int64_t room = kMostUnbound - std::ranges::count(replicas, "", &Replica::node);
      const int64_t count =
          std::min({missing, std::clamp(std::ssize(replicas), kFewestAtOnce, kMostAtOnce),
                    std::max<int64_t>(room, 0)});
      plan.writes.insert(plan.writes.end(), count, NewPod(object, workload.spec().template_()));
    } else if (missing < 0) {
      SortForDeletion(replicas);
      for (int64_t i = 0; i < std::min(-missing, kMostAtOnce); ++i)
        plan.writes.push_back(DeleteRequest(*replicas[i].object));
    }
    return plan;
  }

  void PlanStatus(T& workload, const std::string& key, const std::vector<Replica>& replicas,
                  WallTime now, Plan& plan) const {
    const auto before = workload.status();
    auto& status = *workload.mutable_status();
    const Selector template_labels(workload.spec().template_().metadata().labels());
    const std::chrono::seconds probation(workload.spec().min_ready_seconds());
    int32_t labelled = 0;
    int32_t ready = 0;
    int32_t available = 0;
    for (const Replica& replica : replicas) {
      labelled += Selects(template_labels, *replica.object) ? 1 : 0;
      if (!replica.ready_since) continue;
      ++ready;
      const Duration left = *replica.ready_since + probation - now;
      if (probation == 0s || left <= 0s) {
        ++available;
      } else {
        plan.again_after = std::min(plan.again_after.value_or(probation), left);
      }
    }
    status.set_replicas(static_cast<int32_t>(replicas.size()));
    status.set_fully_labeled_replicas(labelled);
    status.set_ready_replicas(ready);
    status.set_available_replicas(available);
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
    const ObjectPtr workload = cluster.state().Find(key);
    if (workload == nullptr || request.verb == Verb::kUpdate) return;
    if (request.verb == Verb::kDelete) {
      if (outcome.ok())
        recorder_.Record(*workload,
                         {.action = "Delete",
                          .reason = "SuccessfulDelete",
                          .message = "Deleted pod: " + request.name},
                         cluster);
    } else if (outcome.ok()) {
      refusals_.erase(key);
      recorder_.Record(*workload,
                       {.action = "Create",
                        .reason = "SuccessfulCreate",
                        .message = Concat("Created pod: ", outcome->object->name())},
                       cluster);
    } else if (refusals_.try_emplace(key, MessageOf(outcome.status())).second) {
      recorder_.Record(*workload,
                       {.is_warning = true,
                        .action = "Create",
                        .reason = "FailedCreate",
                        .message = Concat("Error creating: ", MessageOf(outcome.status()))},
                       cluster);
    }
  }

  const Resource& resource_ = ResourceOf<T>();
  EventRecorder recorder_;
  absl::btree_map<std::string, Selector> selectors_;  // Of every workload, by key.
  StringMap<std::string> refusals_;                   // The first since a pod was last created.
};

}  // namespace

std::unique_ptr<Controller> MakeReplicaSetController(std::string_view name) {
  return std::make_unique<Replicas<appsv1::ReplicaSet>>(name, "replicaset-controller");
}

std::unique_ptr<Controller> MakeReplicationController(std::string_view name) {
  return std::make_unique<Replicas<corev1::ReplicationController>>(name, "replication-controller");
}

}  // namespace muster
