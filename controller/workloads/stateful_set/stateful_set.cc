#include <ranges>

#include "controller/workloads/owner.h"
#include "controller/workloads/replica.h"
#include "controller/workloads/stateful_set/identity.h"
#include "controller/workloads/template_history.h"
#include "controller/workloads/workloads.h"
#include "store/codec/protobuf.h"
#include "store/state/index.h"

namespace muster {
namespace {

using namespace std::chrono_literals;
using appsv1::StatefulSet;

std::string_view RevisionOf(const Replica& pod) {
  return pod.object->metadata().Label(kRevisionLabel).value_or("");
}

// One look at a StatefulSet whose history is settled.
class Lineup {
 public:
  Lineup(const Object& object, StatefulSet& set, const std::vector<Replica>& pods,
         const State& state, WallTime now, Plan& plan)
      : set_(set), identities_(object, set, state), now_(now), plan_(plan) {
    for (const Replica& pod : pods) {
      const int64_t ordinal = OrdinalOf(object.name(), pod.object->name()).value_or(0);
      (ordinal >= first() && ordinal < end() ? members_ : surplus_).emplace(ordinal, &pod);
    }
  }

  void Count(const TemplateHistory& history, std::string_view update_revision) {
    appsv1::StatefulSetStatus& status = *set_.mutable_status();
    const auto count = [&](auto holds) {
      return static_cast<int32_t>(std::ranges::count_if(std::views::values(members_), holds) +
                                  std::ranges::count_if(std::views::values(surplus_), holds));
    };
    const auto count_at = [&](std::string_view revision) {
      return count(
          [&](const Replica* pod) { return !pod->is_terminating && RevisionOf(*pod) == revision; });
    };
    status.set_observed_generation(set_.metadata().generation());
    status.set_replicas(static_cast<int32_t>(members_.size() + surplus_.size()));
    status.set_ready_replicas(
        count([](const Replica* pod) { return pod->phase == "Running" && pod->is_ready(); }));
    status.set_available_replicas(count([&](const Replica* pod) { return IsAvailable(*pod); }));
    status.set_update_revision(std::string(update_revision));
    status.set_updated_replicas(count_at(update_revision));
    if (status.current_revision() != update_revision) {
      const bool is_done = is_rolling() && status.updated_replicas() >= set_.spec().replicas() &&
                           status.ready_replicas() >= set_.spec().replicas();
      if (!is_done) older_template_ = history.TemplateOf(status.current_revision());
      if (!older_template_) status.set_current_revision(status.update_revision());
    }
    status.set_current_replicas(count_at(status.current_revision()));
  }

  // Claims must have their owners before their pod goes, so those come first and alone.
  void Act(int64_t room) {
    const size_t planned = plan_.writes.size();
    for (const auto& [ordinal, pod] : members_) {
      const size_t before = plan_.writes.size();
      identities_.PlanClaimOwners(ordinal, *pod->object, false, plan_);
      if (plan_.writes.size() == before || pod->phase == "Pending") continue;
      plan_.remarks.push_back({false, "SuccessfulUpdate",
                               Concat("update Pod ", pod->object->name(), " in StatefulSet ",
                                      set_.metadata().name(), " successful")});
    }
    for (const auto& [ordinal, pod] : surplus_)
      identities_.PlanClaimOwners(ordinal, *pod->object, true, plan_);
    if (plan_.writes.size() > planned) return plan_.AgainAfter(0s);
    if (Fill(room) && Shrink() && is_rolling()) Update();
  }

 private:
  int64_t first() const { return set_.spec().ordinals().start(); }
  int64_t end() const { return first() + set_.spec().replicas(); }
  int64_t first_updated() const {
    return first() + set_.spec().update_strategy().rolling_update().partition();
  }
  bool is_ordered() const { return set_.spec().pod_management_policy() != "Parallel"; }
  bool is_rolling() const { return set_.spec().update_strategy().type() == "RollingUpdate"; }

  bool IsAvailable(const Replica& pod) const {
    return pod.phase == "Running" && pod.IsAvailable(set_.spec().min_ready_seconds(), now_, plan_);
  }
  bool IsHealthy(const Replica& pod) const { return !pod.is_terminating && IsAvailable(pod); }

  // These two return whether the next stage may go ahead.
  bool Fill(int64_t room) {
    for (int64_t ordinal = first(); ordinal < end(); ++ordinal) {
      const auto member = members_.find(ordinal);
      if (member == members_.end()) {
        if (room-- <= 0) return false;
        Create(ordinal);
      } else if (const Replica& pod = *member->second; IsHealthy(pod)) {
        continue;
      } else if (pod.has_ended() && !pod.is_terminating) {
        plan_.writes.push_back(DeleteRequest(*pod.object));
      } else if (pod.phase == "Pending" && !pod.is_terminating) {
        identities_.PlanClaims(ordinal, plan_);
      }
      if (is_ordered()) return false;
    }
    return true;
  }

  bool Shrink() {
    const auto is_unhealthy = [&](const auto& each) { return !IsHealthy(*each.second); };
    const auto first_unhealthy = std::ranges::find_if(surplus_, is_unhealthy);
    for (const auto& [ordinal, pod] : std::views::reverse(surplus_)) {
      if (is_ordered() && !IsHealthy(*pod) && first_unhealthy->first != ordinal) return false;
      if (!pod->is_terminating) plan_.writes.push_back(DeleteRequest(*pod->object));
      if (is_ordered()) return false;
    }
    return true;
  }

  void Update() {
    for (int64_t ordinal = end() - 1; ordinal >= first_updated(); --ordinal) {
      const auto member = members_.find(ordinal);
      if (member == members_.end()) return;
      const Replica& pod = *member->second;
      if (pod.is_active() && RevisionOf(pod) != set_.status().update_revision())
        return plan_.writes.push_back(DeleteRequest(*pod.object));
      if (!IsHealthy(pod)) return;
    }
  }

  void Create(int64_t ordinal) {
    if (!identities_.PlanClaims(ordinal, plan_)) return plan_.AgainAfter(1s);
    const appsv1::StatefulSetStatus& status = set_.status();
    plan_.writes.push_back(CreateRequest(
        older_template_ && is_rolling() && ordinal < first_updated()
            ? identities_.NewPod(ordinal, *older_template_, status.current_revision())
            : identities_.NewPod(ordinal, set_.spec().template_(), status.update_revision())));
  }

  StatefulSet& set_;
  const Identities identities_;
  const WallTime now_;
  Plan& plan_;
  absl::btree_map<int64_t, const Replica*> members_;  // By ordinal.
  absl::btree_map<int64_t, const Replica*> surplus_;
  std::optional<corev1::PodTemplateSpec> older_template_;  // While an update is unfinished.
};

class StatefulSets final : public Owner {
 public:
  explicit StatefulSets(std::string_view name)
      : Owner(name, "statefulset-controller", ResourceOf<StatefulSet>(),
              {kPods, kControllerRevisions}) {}

 private:
  Selector SelectorOf(const Object& workload) const override {
    return Selector(Parse<StatefulSet>(workload.bytes).spec().selector());
  }

  bool MayOwn(const Object& workload, const Object& dependent) const override {
    return !dependent.Is(kPods) || OrdinalOf(workload.name(), dependent.name());
  }

  Plan Reconcile(const Object& object, const State& state, Moment now) override {
    Plan plan;
    const TemplateHistory history(object, Claim(object, kControllerRevisions, state, plan),
                                  "controller.kubernetes.io/hash");
    const std::vector<Replica> pods = ReplicasOf(Claim(object, kPods, state, plan));
    if (!plan.writes.empty()) return plan;

    auto set = Parse<StatefulSet>(object.Versioned());
    const appsv1::StatefulSetStatus before = set.status();
    Lineup lineup(object, set, pods, state, now.wall, plan);
    if (object.metadata().is_terminating()) {
      lineup.Count(history, before.update_revision());
    } else {
      int32_t collisions = before.collision_count();
      const Object* newest = history.Settle(set.spec().template_(), collisions, state, plan);
      if (!plan.writes.empty()) return plan;
      set.mutable_status()->set_collision_count(collisions);
      if (newest != nullptr) {
        lineup.Count(history, newest->name());
        lineup.Act(Pauses(object, set.spec().replicas(), now.uptime, plan) ? 0 : RoomBeside(pods));
        Trim(set, history, pods, plan);
      }
    }
    if (!Equivalent(before, set.status())) plan.writes.push_front(UpdateRequest(set, "status"));
    return plan;
  }

  static void Trim(const StatefulSet& set, const TemplateHistory& history,
                   const std::vector<Replica>& pods, Plan& plan) {
    history.Trim(
        set.spec().revision_history_limit(),
        [&](const Object& revision) {
          return revision.name() == set.status().current_revision() ||
                 std::ranges::count(pods, revision.name(), RevisionOf) > 0;
        },
        plan);
  }

  void Written(const std::string& key, const Request& request,
               const absl::StatusOr<Outcome>& outcome, Cluster& cluster) override {
    const bool creates = request.verb == Verb::kCreate;
    const std::string_view kind = request.resource->type->name;
    if ((!creates && request.verb != Verb::kDelete) || kind == "ControllerRevision") return;
    const std::string_view set = Key::Parse(key).name;
    const std::string_view name = creates ? MetadataView(request.body).name() : request.name;
    const bool is_pod = kind == "Pod";
    const std::string what =
        is_pod ? fmt::format("{} Pod {}", creates ? "create" : "delete", name)
               : fmt::format("create Claim {} Pod {}{}", name, set, name.substr(name.rfind('-')));
    Tell(key,
         outcome.ok()
             ? Remark{false, creates ? "SuccessfulCreate" : "SuccessfulDelete",
                      Concat(what, " in StatefulSet ", set, is_pod ? " successful" : " success")}
             : Remark{true, creates ? "FailedCreate" : "FailedDelete",
                      Concat(what, " in StatefulSet ", set,
                             " failed error: ", MessageOf(outcome.status()))},
         cluster);
  }
};

}  // namespace

std::unique_ptr<Controller> MakeStatefulSetController(std::string_view name) {
  return std::make_unique<StatefulSets>(name);
}

}  // namespace muster
