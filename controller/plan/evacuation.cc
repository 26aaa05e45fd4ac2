#include "controller/plan/evacuation.h"

#include "controller/scheduler/decide/draft.h"
#include "controller/scheduler/decide/messages.h"
#include "store/state/index.h"

namespace muster {
namespace {

void SortForPlacing(std::vector<ClassifiedPod>& pods) {
  absl::flat_hash_map<const PodClass*, std::vector<ClassifiedPod>> by_class;
  for (ClassifiedPod& pod : pods) by_class[pod.pod_class.get()].push_back(std::move(pod));
  std::vector<std::vector<ClassifiedPod>*> runs;
  for (auto& [pod_class, run] : by_class) runs.push_back(&run);
  std::ranges::sort(runs, {}, [](const std::vector<ClassifiedPod>* run) {
    const auto& [object, pod_class] = run->front();
    return std::tuple(-int64_t{pod_class->priority}, -pod_class->demand->RequestFor("cpu"),
                      -pod_class->demand->RequestFor("memory"), std::string_view(object->key));
  });
  pods.clear();
  for (std::vector<ClassifiedPod>* run : runs) std::ranges::move(*run, std::back_inserter(pods));
}

bool LacksOnlyRoom(const Trial& trial) {
  bool has_other = false;
  trial.FindObstacles(
      [&](const Trial::Obstacle& each) { return has_other = !each.reasons.Has(Reason::kNoRoom); });
  return !has_other;
}

class Evacuation {
 public:
  Evacuation(Site& site, std::span<const LeavingNode* const> nodes)
      : site_(site), draft_(site.fleet()) {
    for (const LeavingNode* each : nodes) {
      const NodeState& node = *site.fleet().Find(each->node->name());
      for (const ClassifiedPod& pod : std::vector(node.residents())) draft_.Remove(pod.object);
      draft_.Remove(each->node);
    }
  }

  // Returns the pods that fit nowhere.
  std::vector<ClassifiedPod> Place(std::vector<ClassifiedPod> pods) {
    SortForPlacing(pods);
    const size_t of = moves_.size() + pods.size();
    const PodClass* failed = nullptr;
    const auto place = [&](const ClassifiedPod& pod) {
      site_.progress("moving pods", moves_.size(), of);
      const NodeState* node = pod.pod_class.get() != failed ? site_.decider().Choose(pod) : nullptr;
      failed = node == nullptr ? pod.pod_class.get() : nullptr;
      if (node == nullptr) return false;
      moves_.push_back({pod, node->name()});
      draft_.Put(BoundTo(*pod.object, node->name()));
      return true;
    };
    // A pod may have affinity for one that comes later.
    while (std::erase_if(pods, place) > 0) failed = nullptr;
    return pods;
  }

  void Explain(const std::vector<ClassifiedPod>& pods) {
    absl::flat_hash_map<const PodClass*, Move> failures;
    for (const ClassifiedPod& pod : pods) {
      Move& failure = failures[pod.pod_class.get()];
      if (failure.why_not.empty()) {
        const Query query(site_.fleet(), pod);
        query.eligibility();
        failure.why_not = DescribeRejections(query);
        failure.lacks_only_room =
            std::ranges::any_of(site_.fleet().columns().nodes(), [&](const NodeState* node) {
              return node != nullptr && LacksOnlyRoom(Trial(query, *node));
            });
      }
      moves_.emplace_back(failure).pod = pod;
    }
  }

  std::vector<Move> TakeMoves() { return std::move(moves_); }

 private:
  Site& site_;
  Draft draft_;
  std::vector<Move> moves_;
};

}  // namespace

std::vector<Move> Evacuate(Site& site, std::span<const LeavingNode* const> nodes) {
  std::vector<ClassifiedPod> displaced;
  std::vector<ClassifiedPod> expendable;
  for (const LeavingNode* each : nodes) {
    std::ranges::copy(each->drain.displaced, std::back_inserter(displaced));
    std::ranges::copy(each->drain.expendable, std::back_inserter(expendable));
  }
  Evacuation evacuation(site, nodes);
  evacuation.Explain(evacuation.Place(std::move(displaced)));
  evacuation.Place(std::move(expendable));
  return evacuation.TakeMoves();
}

}  // namespace muster
