#include "controller/autoscaling/autoscaler.h"

#include "controller/autoscaling/damper.h"
#include "controller/autoscaling/replica_need.h"
#include "controller/runtime/pod_selections.h"
#include "controller/runtime/reconciler.h"
#include "controller/runtime/scale.h"
#include "store/codec/protobuf.h"
#include "store/state/index.h"

namespace muster {
namespace {

using namespace std::chrono_literals;
using autoscalingv2::HorizontalPodAutoscaler;

constexpr Duration kPeriod = 15s;

// One look at an autoscaler. It gathers the next status.
struct Assessment {
  // Returns whether that is news.
  bool Say(const Condition& condition) {
    return SetCondition(status.mutable_conditions(), condition, now.wall);
  }
  // An Event is written only when the trouble begins, so that a quiet cluster stays quiet.
  void Complain(std::string_view type, const std::string& reason, std::string_view preface,
                std::string_view why) {
    if (Say({type, "False", reason, Concat(preface, why)}))
      plan.remarks.push_back({true, reason, std::string(why)});
  }

  const autoscalingv2::HorizontalPodAutoscalerSpec& spec;
  autoscalingv2::HorizontalPodAutoscalerStatus status;
  Moment now;
  Plan plan;
};

struct Wish {
  int64_t replicas = 0;
  std::string why;
};

class Autoscaler final : public Reconciler {
 public:
  Autoscaler(std::string_view name, std::shared_ptr<const Meter> meter)
      : Reconciler(name, "horizontal-pod-autoscaler"), meter_(std::move(meter)) {}

 private:
  void Notice(const Event& event, const State& /*state*/) override {
    const Object& object = *event.object;
    if (object.Is(kPods)) return selections_.Observe(event, [](std::string_view) {});
    if (!object.Is(ResourceOf<HorizontalPodAutoscaler>().storage_name)) return;
    if (event.after() == nullptr) {
      selections_.Erase(object.key);
      dampers_.erase(object.key);
      planned_changes_.erase(object.key);
    }
    if (!event.actor.IsController(name())) Wake(object.key);
  }

  Plan Reconcile(const Object& object, const State& state, Moment now) override {
    auto autoscaler = Parse<HorizontalPodAutoscaler>(object.Versioned());
    Assessment look{autoscaler.spec(), autoscaler.status(), now, {.again_after = kPeriod}};
    const auto& named = look.spec.scale_target_ref();
    const absl::StatusOr<Scalable> target = Scalable::Find(
        state, object.metadata().namespace_name(), named.api_version(), named.kind(), named.name());
    if (target.ok()) {
      Size(object.key, *target, state, look);
    } else {
      look.Complain("AbleToScale", "FailedGetScale",
                    "the HPA controller was unable to get the target's current scale: ",
                    MessageOf(target.status()));
    }
    if (!Equivalent(look.status, autoscaler.status())) {
      *autoscaler.mutable_status() = std::move(look.status);
      look.plan.writes.push_back(UpdateRequest(autoscaler, "status"));
    }
    return std::move(look.plan);
  }

  void Size(const std::string& key, const Scalable& target, const State& state, Assessment& look) {
    const int32_t current = target.scale.spec().replicas();
    Condition ability{"AbleToScale", "True", "SucceededGetScale",
                      "the HPA controller was able to get the target's current scale"};
    if (!IsTrue(look.status.conditions(), ability.type)) look.Say(ability);
    look.status.set_current_replicas(current);
    look.status.clear_current_metrics();
    std::optional<Wish> wish = Wish{current};
    if (current == 0) {
      look.Say({"ScalingActive", "False", "ScalingDisabled",
                "scaling is disabled since the replica count of the target is zero"});
    } else if (current > look.spec.max_replicas()) {
      wish = {look.spec.max_replicas(), "Current number of replicas above Spec.MaxReplicas"};
    } else if (current < look.spec.min_replicas()) {
      wish = {look.spec.min_replicas(), "Current number of replicas below Spec.MinReplicas"};
    } else if (wish = Consult(key, target, state, look); wish) {
      const Damper::Result damped =
          dampers_[key].Damp(look.spec, current, wish->replicas, look.now.uptime);
      wish->replicas = damped.replicas;
      ability = damped.stability;
      look.Say(damped.limit);
    }
    look.Say(ability);
    if (!wish) return;
    const auto replicas = static_cast<int32_t>(wish->replicas);
    look.status.set_desired_replicas(replicas);
    if (replicas == current) return;
    look.plan.writes.push_back(target.Resize(replicas));
    look.plan.remarks.push_back(
        {false, "SuccessfulRescale", fmt::format("New size: {}; reason: {}", replicas, wish->why)});
    look.Say(
        {"AbleToScale", "True", "SucceededRescale",
         fmt::format("the HPA controller was able to update the target scale to {}", replicas)});
    SetTime(look.status.mutable_last_scale_time(), look.now.wall);
    planned_changes_[key] = replicas - current;
  }

  // The metric that calls for most decides. While one cannot be read, nothing shrinks.
  std::optional<Wish> Consult(const std::string& key, const Scalable& target, const State& state,
                              Assessment& look) {
    const std::optional<std::vector<ObjectPtr>> pods = PodsOf(key, target, state, look);
    if (!pods) return std::nullopt;
    const int64_t current = target.scale.spec().replicas();
    std::optional<ReplicaNeed> highest;
    std::optional<std::pair<std::string, absl::Status>> failure;
    for (const autoscalingv2::MetricSpec& metric : look.spec.metrics()) {
      absl::StatusOr<ReplicaNeed> need =
          ReplicaNeedOf(metric, current, *pods, *meter_, look.now.wall);
      *look.status.add_current_metrics() = need.value_or(ReplicaNeed()).status;
      if (!need.ok() && !failure) failure = {metric.type(), need.status()};
      if (need.ok() && (!highest || need->replicas > highest->replicas)) highest = *std::move(need);
    }
    if (failure && (!highest || highest->replicas < current)) {
      look.Complain(
          "ScalingActive", Concat("FailedGet", failure->first, "Metric"),
          "the HPA was unable to compute the replica count: ", MessageOf(failure->second));
      return std::nullopt;
    }
    if (!highest) return std::nullopt;
    look.Say(
        {"ScalingActive", "True", "ValidMetricFound",
         "the HPA was able to successfully calculate a replica count from " + highest->source});
    return Wish{highest->replicas, highest->replicas > current ? highest->source + " above target"
                                                               : "All metrics below target"};
  }

  std::optional<std::vector<ObjectPtr>> PodsOf(const std::string& key, const Scalable& target,
                                               const State& state, Assessment& look) {
    const absl::StatusOr<Selector> selector =
        Selector::ParseLabels(target.scale.status().selector());
    if (!selector.ok() || selector->empty()) {
      look.Complain("ScalingActive", "InvalidSelector", "",
                    "the HPA target's scale is missing a selector");
      return std::nullopt;
    }
    selections_.Set(key, *selector);
    std::vector<ObjectPtr> pods = selections_.PodsOf(key, state);
    bool is_shared = false;
    for (const ObjectPtr& pod : pods) {
      selections_.book().ForEachSelecting(
          *pod, [&](std::string_view other) { is_shared |= other != key; });
    }
    if (!is_shared) return pods;
    look.Complain(
        "ScalingActive", "AmbiguousSelector", "",
        Concat("pods by selector ", selector->ToString(), " are controlled by multiple HPAs"));
    return std::nullopt;
  }

  void Written(const std::string& key, const Request& request,
               const absl::StatusOr<Outcome>& outcome, Cluster& cluster) override {
    if (!request.has_own_type()) return;
    outcome.ok()
        ? dampers_[key].NoteChange(planned_changes_[key], cluster.now().uptime)
        : Tell(key, {true, "FailedRescale", std::string(MessageOf(outcome.status()))}, cluster);
  }

  const std::shared_ptr<const Meter> meter_;
  PodSelections selections_;
  StringMap<Damper> dampers_;
  StringMap<int64_t> planned_changes_;  // By key, since several plans may wait for webhooks.
};

}  // namespace

std::unique_ptr<Controller> MakeAutoscaler(std::string_view name,
                                           std::shared_ptr<const Meter> meter) {
  return std::make_unique<Autoscaler>(name, std::move(meter));
}

}  // namespace muster
