// The status of PodDisruptionBudgets, which evictions then spend.
#include "controller/runtime/owning.h"
#include "controller/runtime/pod_selections.h"
#include "controller/runtime/scale.h"
#include "controller/runtime/stopwatches.h"
#include "controller/workloads/replica.h"
#include "controller/workloads/workloads.h"
#include "store/codec/protobuf.h"
#include "store/rules/conditions.h"
#include "store/schema/proto/policy_v1.pb.h"
#include "store/state/index.h"
#include "store/state/metadata_fields.h"
#include "store/value/share.h"

namespace muster {
namespace {

using namespace std::chrono_literals;
using policyv1::PodDisruptionBudget;

// After this long, a pod that is still there was not evicted after all.
constexpr Duration kEvictionPatience = 2min;

absl::StatusOr<Scalable> ScaleOfController(const Object& dependent, const State& state) {
  const metav1::OwnerReference owner = ControllerOf(dependent).value_or(metav1::OwnerReference());
  absl::StatusOr<Scalable> found = Scalable::Find(state, dependent.metadata().namespace_name(),
                                                  owner.api_version(), owner.kind(), owner.name());
  if (absl::IsNotFound(found.status()) ||
      (found.ok() && found->object->metadata().uid() != owner.uid()))
    return Failure("found no controllers for pod \"{}\"", dependent.name());
  // During a rollout its sets add up to more than the Deployment asks for.
  if (found.ok() && found->object->Is(kReplicaSets) &&
      ControllerView(*found->object).kind == "Deployment") {
    if (absl::StatusOr<Scalable> above = ScaleOfController(*found->object, state); above.ok())
      return above;
  }
  return found;
}

void SetAllowance(PodDisruptionBudget& budget, int64_t allowed, const absl::Status& counting,
                  WallTime now) {
  constexpr std::string_view kType = "DisruptionAllowed";
  policyv1::PodDisruptionBudgetStatus& status = *budget.mutable_status();
  status.set_disruptions_allowed(static_cast<int32_t>(std::max<int64_t>(allowed, 0)));
  SetCondition(status.mutable_conditions(),
               !counting.ok() ? Condition{kType, "False", "SyncFailed", MessageOf(counting)}
               : allowed > 0  ? Condition{kType, "True", "SufficientPods"}
                              : Condition{kType, "False", "InsufficientPods"},
               now);
  std::ranges::find(*status.mutable_conditions(), kType, &metav1::Condition::type)
      ->set_observed_generation(status.observed_generation());
}

class Budgets final : public Reconciler {
 public:
  explicit Budgets(std::string_view name) : Reconciler(name, "controllermanager") {}

 private:
  void Notice(const Event& event, const State& /*state*/) override {
    const Object& object = *event.object;
    if (object.Is(kPods)) {
      selections_.Observe(event, [&](std::string_view key) { Wake(key); });
    } else if (object.Is(ResourceOf<PodDisruptionBudget>().storage_name)) {
      const auto budget = Parse<PodDisruptionBudget>(object.bytes);
      if (event.after() != nullptr && budget.spec().has_selector()) {
        selections_.Set(object.key, Selector(budget.spec().selector()));
      } else {
        selections_.Erase(object.key);
      }
      if (event.after() == nullptr) evictions_.erase(object.key);
      Wake(object.key);
    } else if (const auto readers = readers_.extract(object.key)) {
      for (const std::string& key : readers.mapped()) Wake(key);
    }
  }

  Plan Reconcile(const Object& object, const State& state, Moment now) override {
    auto budget = Parse<PodDisruptionBudget>(object.Versioned());
    const policyv1::PodDisruptionBudgetStatus before = budget.status();
    policyv1::PodDisruptionBudgetStatus& status = *budget.mutable_status();
    const std::vector<Replica> pods = ReplicasOf(selections_.PodsOf(object.key, state));
    Plan plan;
    plan.RestAfter(pods.size());
    if (pods.empty()) plan.remarks.push_back({false, "NoPods", "No matching pods found"});
    ForgetEvictions(object.key, pods, status, now, plan);

    const policyv1::PodDisruptionBudgetSpec& spec = budget.spec();
    const bool needs_scale = spec.has_max_unavailable() || spec.min_available().type() != 0;
    const absl::StatusOr<int64_t> expected = needs_scale
                                                 ? SumOfScales(object.key, pods, state, plan)
                                             : spec.has_min_available() ? std::ssize(pods)
                                                                        : 0;
    int64_t allowed = 0;
    if (expected.ok()) {
      const int64_t desired =
          spec.has_max_unavailable()
              ? std::max<int64_t>(
                    *expected - ShareOf(spec.max_unavailable(), *expected, Rounding::kUp), 0)
              : ShareOf(spec.min_available(), *expected, Rounding::kUp);
      const int64_t healthy = std::ranges::count_if(pods, [&](const Replica& pod) {
        return pod.is_ready() && !pod.is_terminating &&
               Lookup(status.disrupted_pods(), pod.object->name()) == nullptr;
      });
      status.set_observed_generation(budget.metadata().generation());
      status.set_expected_pods(static_cast<int32_t>(*expected));
      status.set_desired_healthy(static_cast<int32_t>(desired));
      status.set_current_healthy(static_cast<int32_t>(healthy));
      if (*expected > 0) allowed = healthy - desired;
    } else {
      plan.remarks.push_back({true, "CalculateExpectedPodCountFailed",
                              Concat("Failed to calculate the number of expected pods: ",
                                     MessageOf(expected.status()))});
    }
    SetAllowance(budget, allowed, expected.status(), now.wall);
    Equivalent(before, status) ? plan.remarks.clear()
                               : plan.writes.push_back(UpdateRequest(budget, "status"));
    return plan;
  }

  // An evicted pod counts as gone by the budget's note until it shows that itself.
  void ForgetEvictions(const std::string& key, const std::vector<Replica>& pods,
                       policyv1::PodDisruptionBudgetStatus& status, Moment now, Plan& plan) {
    EraseIf(status.mutable_disrupted_pods(), [&](const metav1::TimeEntry& evicted) {
      const auto name_of = [](const Replica& pod) { return pod.object->name(); };
      const auto pod = std::ranges::lower_bound(pods, evicted.key(), {}, name_of);
      if (pod == pods.end() || name_of(*pod) != evicted.key() || pod->is_terminating) return true;
      const Duration left =
          kEvictionPatience - evictions_[key].Since(evicted.key(), TimeOf(evicted.value()), now);
      if (left > 0s) plan.AgainAfter(left);
      return left <= 0s;
    });
    if (status.disrupted_pods().empty()) evictions_.erase(key);
  }

  absl::StatusOr<int64_t> SumOfScales(const std::string& key, const std::vector<Replica>& pods,
                                      const State& state, Plan& plan) {
    ViewSet controllers;
    StringSet counted;
    std::vector<std::string_view> unmanaged;
    int64_t sum = 0;
    for (const Replica& pod : pods) {
      const std::string_view uid = ControllerView(*pod.object).uid;
      if (uid.empty()) unmanaged.push_back(pod.object->name());
      if (uid.empty() || !controllers.insert(uid).second) continue;
      ASSIGN_OR_RETURN(const Scalable owner, ScaleOfController(*pod.object, state));
      // Budgets may come and go while the workload never changes.
      if (StringSet& readers = readers_[owner.object->key]; readers.insert(key).second)
        absl::erase_if(readers,
                       [&](const std::string& each) { return state.Find(each) == nullptr; });
      if (counted.insert(owner.object->key).second) sum += owner.scale.spec().replicas();
    }
    if (!unmanaged.empty()) {
      plan.remarks.push_back(
          {true, "UnmanagedPods",
           Concat(
               "These pods have no controller, so only a number in minAvailable can count them: ",
               Join(unmanaged, ", "))});
    }
    return std::min<int64_t>(sum, std::numeric_limits<int32_t>::max());
  }

  PodSelections selections_;
  StringMap<StringSet> readers_;  // By the key of a workload, the budgets that count on its scale.
  StringMap<Stopwatches> evictions_;
};

}  // namespace

std::unique_ptr<Controller> MakeDisruptionController(std::string_view name) {
  return std::make_unique<Budgets>(name);
}

}  // namespace muster
