#include "controller/scheduler/decide/explain.h"

#include "controller/scheduler/decide/decider.h"
#include "controller/scheduler/decide/messages.h"
#include "controller/scheduler/decide/obstacles.h"
#include "store/base/text.h"

namespace muster {
namespace {

std::vector<Explanation::Node> ExplainNodes(const Query& query) {
  Scorecard card;
  const std::vector<int32_t> totals = Ranker().ScoreAll(query, card);
  std::vector<std::pair<double, Explanation::Node>> ranked;
  for (const NodeState* node : query.fleet.columns().nodes()) {
    if (node == nullptr) continue;
    auto& [distance, verdict] = ranked.emplace_back();
    verdict = {.name = node->name(), .pods = std::ssize(node->residents())};
    if (totals[node->slot] == kRejected) {
      Miss miss = DescribeMiss(query, *node);
      distance = miss.distance;
      verdict.obstacles = std::move(miss.obstacles);
      verdict.rejected = SpellRejection(query, *node);
      continue;
    }
    verdict.total = totals[node->slot];
    for (const auto& [plugin, scores] : card)
      verdict.scores.emplace_back(NameOf(plugin),
                                  scores[node->slot] * query.profile.WeightOf(plugin));
  }
  std::ranges::stable_sort(ranked, {}, [](const auto& each) {
    return std::tuple(each.first, -each.second.total, each.second.pods);
  });
  std::vector<Explanation::Node> nodes;
  nodes.reserve(ranked.size());
  for (auto& [distance, verdict] : ranked) nodes.push_back(std::move(verdict));
  return nodes;
}

}  // namespace

Explanation Explain(Fleet& fleet, const ObjectPtr& pod) {
  const ClassifiedPod classified = fleet.Classify(pod);
  Decider decider(fleet);
  const Decision decision = decider.Decide(classified, Decider::Words::kWanted);
  const NodeState* choice = decider.Choose(classified);
  const Query query(fleet, classified);
  Explanation explanation{.nodes = ExplainNodes(query), .refusal = query.refusal};

  for (const auto& [member, node, victims] : decision.placements) {
    if (member.object->key != pod->key || decision.message.empty()) continue;
    explanation.preempts_on = node->name();
    for (const ClassifiedPod& victim : victims)
      explanation.victims.emplace_back(Cut(victim.object->key, '/').second);
  }
  // Only a gang keeps a pod from a node that would take it.
  if (!decision.message.empty() && (choice != nullptr || decision.is_for_gang)) {
    explanation.refusal = explanation.message = decision.message;
  } else if (choice != nullptr) {
    explanation.node = choice->name();
    explanation.is_nominated = choice == query.nominated_node;
  } else {
    explanation.message = decision.message.empty() ? DescribeRejections(query) : decision.message;
  }
  return explanation;
}

}  // namespace muster
