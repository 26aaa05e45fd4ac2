#include "controller/scheduler/decide/decider.h"

#include "controller/scheduler/decide/messages.h"

namespace muster {

using enum Decision::Kind;

Decision Decider::Decide(const ClassifiedPod& pod, Words words) {
  const PodClass& pod_class = *pod.pod_class;
  if (pod_class.gang.empty() ||
      !fleet_.policy().For(pod_class.scheduler_name()).Runs(Plugin::kCoscheduling))
    return DecideAlone(pod, words);
  const absl::StatusOr<int64_t> minimum = fleet_.gangs().MinimumOf(pod_class.gang);
  if (!minimum.ok())
    return {.message = std::string(MessageOf(minimum.status())), .interests = Interests::All()};
  if (*minimum > fleet_.gangs().CountBound(pod_class.gang)) return DecideForGang(pod, *minimum);
  Decision decision = DecideAlone(pod, words);
  decision.interests.neighbours = true;  // The gang may fall short again.
  return decision;
}

const NodeState* Decider::Best(const Query& query) {
  const auto nodes = static_cast<int64_t>(fleet_.columns().size());
  effort_ += 10 + (!query.refusal.empty() ? 0 : query.volumes ? nodes : nodes / 50);
  return ranker_.Best(query);
}

Decision Decider::DecideAlone(const ClassifiedPod& pod, Words words) {
  const Query query(fleet_, pod);
  if (const NodeState* node = Best(query)) {
    if (!query.volumes || query.volumes->is_bound()) return {kBind, {{pod, node}}};
    return {.kind = kPrepare,
            .placements = {{pod, node}},
            .volume_writes = query.volumes->Reserve(*node->object()),
            .interests = Interests::All()};
  }
  if (AwaitsVictims(query)) return {.kind = kAwait, .interests = Interests::All()};
  if (Placement placement = preemptor_.MakeRoom(query, pod); placement.node != nullptr) {
    return {.kind = kPrepare,
            .placements = {std::move(placement)},
            .message = DescribeRejections(query),
            .interests = Interests::All()};
  }
  const bool minds_neighbours =
      !query.rules.empty() || (query.volumes && query.volumes->exclusive_users() > 0);
  const bool could_evict = MayPreempt(query) && fleet_.HasPodBelow(query.pod_class.priority);
  return {.message = words == Words::kWanted ? DescribeFailure(query) : "",
          .interests = {.neighbours = minds_neighbours && (could_evict || ranker_.FindsRoom(query)),
                        .storage = query.volumes.has_value()}};
}

}  // namespace muster
