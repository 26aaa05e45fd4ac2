#include "controller/plan/scale_up.h"

#include "controller/plan/packing.h"
#include "controller/plan/placing.h"
#include "controller/scheduler/decide/obstacles.h"
#include "store/state/index.h"

namespace muster {
namespace {

class Planner {
 public:
  Planner(Site& site, const std::vector<ClassifiedPod>& pods, const ObjectPtr& model)
      : site_(site), pods_(pods), maker_(site, model) {}

  ScaleUp Plan(Estimator estimator) {
    const std::vector<ClassifiedPod> waiting = Try(0).left;
    plan_ = {.pods = std::ssize(pods_),
             .fit_already = std::ssize(pods_) - std::ssize(waiting),
             .daemons = static_cast<int64_t>(maker_.daemons())};
    if (waiting.empty()) return plan_;

    const std::vector<ClassifiedPod> hopeful = ThoseWithRoom(waiting);
    const Outcome ample = FindAmple(Bound(hopeful), waiting.size() - hopeful.size());
    plan_.nodes = FindLeast(ample, waiting.size());
    const Outcome chosen = ample.left.empty() ? ample : Try(plan_.nodes, true);

    ViewSet unplaceable;
    for (const ClassifiedPod& pod : chosen.left) unplaceable.insert(pod.object->key);
    std::vector<ClassifiedPod> packable = hopeful;
    std::erase_if(packable,
                  [&](const ClassifiedPod& pod) { return unplaceable.contains(pod.object->key); });
    Estimate(packable, estimator);
    return plan_;
  }

 private:
  struct Outcome {
    int64_t nodes = 0;
    std::vector<ClassifiedPod> left;
    bool has_idle_node = false;
  };

  Outcome Try(int64_t nodes, bool explains = false) {
    Draft draft(site_.fleet());
    std::vector<const NodeState*> added(nodes);
    for (int64_t i = 0; i < nodes; ++i) added[i] = &maker_.Open(draft, i);
    Outcome outcome{nodes,
                    PlaceAll(site_, draft, pods_, fmt::format("trying {} new nodes", nodes))};
    outcome.has_idle_node = std::ranges::any_of(
        added, [&](const NodeState* node) { return node->residents().size() == maker_.daemons(); });
    if (explains) Explain(outcome.left, maker_.Open(draft, nodes));
    return outcome;
  }

  void Explain(const std::vector<ClassifiedPod>& pods, const NodeState& fresh) {
    absl::flat_hash_map<const PodClass*, std::string> reasons;
    for (const ClassifiedPod& pod : pods) {
      std::string& reason = reasons[pod.pod_class.get()];
      if (reason.empty()) reason = WhyNot(pod, fresh);
      plan_.unplaceable.push_back({NameOf(pod), reason});
    }
  }

  std::string WhyNot(const ClassifiedPod& pod, const NodeState& fresh) {
    {
      const Query query(site_.fleet(), pod);
      if (!query.refusal.empty()) return query.refusal;
      const Miss miss = DescribeMiss(query, fresh);
      if (!miss.obstacles.empty()) return Concat("a new node ", Join(miss.obstacles, ", and "));
    }
    const std::string of_gang = site_.decider().Decide(pod).message;
    return of_gang.empty() ? "with more nodes, other pods are left in its place" : of_gang;
  }

  // Leaves out those that a new node would refuse whatever pods were around it.
  std::vector<ClassifiedPod> ThoseWithRoom(std::vector<ClassifiedPod> pods) {
    Draft draft(site_.fleet());
    const NodeState& fresh = maker_.Open(draft, 0);
    absl::flat_hash_map<const PodClass*, bool> verdicts;
    std::erase_if(pods, [&](const ClassifiedPod& pod) {
      const auto [at, is_new] = verdicts.try_emplace(pod.pod_class.get());
      if (!is_new) return at->second;
      const Query query(site_.fleet(), pod);
      const Reasons reasons = Trial(query, fresh).Check();
      return at->second = !reasons.empty() && reasons.first() < Reason::kSpreadSkew;
    });
    return pods;
  }

  int64_t Bound(const std::vector<ClassifiedPod>& pods) {
    Draft draft(site_.fleet());
    return LowerBound(site_, pods, maker_.Open(draft, 0));
  }

  // A count beyond which more nodes place no more pods.
  Outcome FindAmple(int64_t least, size_t hopeless) {
    Outcome outcome = Try(least);
    for (int64_t step = std::max<int64_t>(least / 16, 1);
         outcome.left.size() > hopeless && !outcome.has_idle_node &&
         outcome.nodes < std::ssize(pods_);
         step *= 4) {
      most_failing_ = outcome;
      outcome = Try(std::min(outcome.nodes + step, std::ssize(pods_)));
    }
    return outcome;
  }

  // More nodes are not always better for a greedy scheduler, so this finds a step and not a
  // minimum.
  int64_t FindLeast(const Outcome& ample, size_t left_by_none) {
    const size_t goal = ample.left.size();
    if (left_by_none <= goal) return 0;
    int64_t failing = most_failing_.left.size() > goal ? most_failing_.nodes : 0;
    int64_t enough = ample.nodes;
    // The first count that was tried is a lower bound, nearly always.
    for (int64_t guess = failing == 0 ? enough - 1 : (failing + enough) / 2; failing + 1 < enough;
         guess = (failing + enough) / 2)
      (Try(guess).left.size() <= goal ? enough : failing) = guess;
    return enough;
  }

  void Estimate(const std::vector<ClassifiedPod>& pods, Estimator estimator) {
    {
      Draft draft(site_.fleet());
      plan_.needs = NeedByResource(site_, pods, maker_.Open(draft, 0));
    }
    plan_.lower_bound = Bound(pods);
    if (estimator == Estimator::kBasic) {
      for (const ResourceNeed& need : plan_.needs)
        plan_.packed = std::max(plan_.packed, need.nodes);
      plan_.lower_bound = plan_.packed;
      return;
    }
    Packing packing = FirstFitDecreasing(site_, maker_, pods);
    if (estimator == Estimator::kBest && packing.nodes > plan_.lower_bound) {
      const Packing mixed = PackByMixes(site_, maker_, pods, plan_.lower_bound);
      if (mixed.nodes < packing.nodes && mixed.left_out <= packing.left_out) packing = mixed;
    }
    plan_.packed = std::max(packing.nodes, plan_.lower_bound);
    if (packing.left_out > 0) {
      site_.Note(
          "Some pods need other zones or neighbours than new nodes have, and are packed by size "
          "alone.");
    }
  }

  Site& site_;
  const std::vector<ClassifiedPod>& pods_;
  const NodeMaker maker_;
  Outcome most_failing_;
  ScaleUp plan_;
};

}  // namespace

absl::StatusOr<std::vector<ClassifiedPod>> PodsToPlace(
    Site& site, const std::vector<PlannedWorkload>& workloads) {
  std::vector<ObjectPtr> waiting = site.state().List(Concat(kPods, "/"));
  std::erase_if(waiting, [](const ObjectPtr& pod) { return !AwaitsNode(*pod); });
  std::ranges::stable_sort(waiting, {}, &Object::revision);
  for (const PlannedWorkload& workload : workloads) {
    if (std::ssize(waiting) + workload.replicas > kMaxPlannedPods)
      return Failure("at most {} pods can be planned", kMaxPlannedPods);
    for (int64_t i = 0; i < workload.replicas; ++i) waiting.push_back(workload.Copy(i));
  }
  std::vector<ClassifiedPod> pods;
  for (const ObjectPtr& each : waiting) {
    const ObjectPtr pod = std::make_shared<Object>(each->key, WithoutPreemption(*each)->bytes,
                                                   static_cast<Revision>(pods.size() + 1));
    site.fleet().Observe({.object = pod});
    pods.push_back(site.Classify(pod));
  }
  return pods;
}

ScaleUp PlanScaleUp(Site& site, const std::vector<ClassifiedPod>& pods, const ObjectPtr& model,
                    Estimator estimator) {
  return Planner(site, pods, model).Plan(estimator);
}

}  // namespace muster
