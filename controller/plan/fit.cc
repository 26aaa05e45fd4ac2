#include "controller/plan/fit.h"

#include "controller/plan/placing.h"
#include "controller/plan/scale_up.h"
#include "controller/scheduler/decide/messages.h"
#include "store/base/text.h"

namespace muster {
namespace {

std::string LimitOf(const Query& query) {
  // Nodes that were never open to the pod count only if no other is.
  std::map<std::pair<bool, std::string>, int64_t> counts;
  for (const NodeState* node : query.fleet.columns().nodes()) {
    if (node == nullptr) continue;
    for (std::string& reason : SpellRejection(query, *node))
      ++counts[{query.ConstraintsOn(*node).empty(), std::move(reason)}];
  }
  if (counts.empty()) return "nodes";
  const auto commonest = std::ranges::max_element(
      counts, {}, [](const auto& entry) { return std::pair(entry.first.first, entry.second); });
  std::string_view reason = commonest->first.second;
  ConsumePrefix(reason, "Insufficient ");
  return std::string(reason == "Too many pods" ? "pods" : reason);
}

class Filler {
 public:
  Filler(Site& site, const std::vector<PlannedWorkload>& workloads)
      : site_(site), draft_(site.fleet()) {
    for (const PlannedWorkload& workload : workloads) {
      const ClassifiedPod pod = site.Classify(workload.pod);
      set_.insert(set_.end(), workloads.size() == 1 ? 1 : workload.replicas, {&workload, pod});
    }
  }

  Draft& draft() { return draft_; }

  Fit Fill() && {
    while (placed_ + std::ssize(set_) <= kMaxPlannedPods && PlaceCopy()) ++fit_.copies;
    if (fit_.limit.empty())
      fit_.limit = fmt::format("the {} pods that can be planned", kMaxPlannedPods);
    return std::move(fit_);
  }

 private:
  struct Member {
    const PlannedWorkload* workload;
    ClassifiedPod pod;
  };

  bool PlaceCopy() {
    std::vector<Member> left = set_;
    std::vector<const NodeState*> nodes;
    const auto place = [&](const Member& member) {
      const NodeState* node = site_.decider().Choose(member.pod);
      if (node == nullptr) return false;
      draft_.Put(BoundTo(*member.workload->Copy(placed_++), node->name()));
      draft_.Keep();
      nodes.push_back(node);
      return true;
    };
    site_.progress("placing copies", placed_, 0);
    // A pod may have affinity for one that comes later.
    while (!left.empty() && std::erase_if(left, place) > 0) continue;
    if (left.empty()) {
      for (const NodeState* node : nodes) ++fit_.pods_by_node[node->name()];
      return true;
    }
    const Query query(site_.fleet(), left.front().pod);
    fit_.limit = LimitOf(query);
    fit_.message = DescribeRejections(query);
    return false;
  }

  Site& site_;
  Draft draft_;
  std::vector<Member> set_;
  int64_t placed_ = 0;
  Fit fit_;
};

}  // namespace

absl::StatusOr<Fit> PlanFit(Site& site, const std::vector<PlannedWorkload>& workloads) {
  int64_t replicas = 0;
  for (const PlannedWorkload& workload : workloads) replicas += workload.replicas;
  if (workloads.empty() || (workloads.size() > 1 && replicas == 0))
    return Failure("the manifests hold no pod and no workload with replicas");
  if (workloads.size() > 1 && replicas > kMaxPlannedPods)
    return Failure("at most {} pods can be planned", kMaxPlannedPods);
  ASSIGN_OR_RETURN(const std::vector<ClassifiedPod> waiting, PodsToPlace(site, {}));
  Filler filler(site, workloads);
  PlaceAll(site, filler.draft(), waiting, "placing waiting pods");
  Fit fit = std::move(filler).Fill();
  const std::string& gang = site.Classify(workloads.front().pod).pod_class->gang;
  if (!gang.empty())
    site.Note(Concat("Copies are counted singly, whatever the gang ", gang, " needs."));
  return fit;
}

}  // namespace muster
