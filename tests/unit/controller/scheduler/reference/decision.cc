#include "decision.h"

#include "filters.h"
#include "preemption.h"
#include "scores.h"

namespace muster::reference {
namespace {

const Host* Winner(const std::vector<const Host*>& feasible,
                   const std::map<std::string, Scores>& scores, std::string_view left_out) {
  const auto rank = [&](size_t i) {
    int64_t total = 0;
    for (const auto& [plugin, own] : scores) total += plugin != left_out ? own[i] : 0;
    const Host& host = *feasible[i];
    return std::tuple(-total, host.pods.size(), std::string_view(host.node->created), i);
  };
  auto best = rank(0);
  for (size_t i = 1; i < feasible.size(); ++i) best = std::min(best, rank(i));
  return feasible[std::get<3>(best)];
}

}  // namespace

Decision Decide(const World& world, const Pod& pod) {
  const std::vector<Host> hosts = world.Hosts();
  Filters filters(world, hosts, pod);
  Decision decision;
  std::vector<const Host*> feasible;
  for (const Host& host : hosts) {
    const Verdict verdict = filters.Check(host);
    if (verdict.fits() && host.node->name == pod.nominated_node)
      return {.node = pod.nominated_node, .grounds = {"own nomination"}};
    if (verdict.fits()) feasible.push_back(&host);
    for (const std::string& reason : verdict.reasons) ++decision.reasons[reason];
    if (!verdict.fits() && !host.nominees.empty() && filters.Check({host.node, host.pods}).fits())
      decision.grounds.insert("room held for a nominee");
  }
  if (feasible.empty()) {
    Preempt(world, hosts, pod, filters, decision);
    return decision;
  }

  const std::map<std::string, Scores> scores = Score(world, hosts, feasible, pod);
  const Host* winner = Winner(feasible, scores, "");
  decision.node = winner->node->name;
  for (const auto& [plugin, own] : scores) {
    if (Winner(feasible, scores, plugin) != winner) decision.grounds.insert(plugin);
  }
  const Json& strategy = ScoringStrategy(world)["type"];
  if (decision.grounds.contains("NodeResourcesFit") && !strategy.is_null())
    decision.grounds.insert(strategy.text());
  if (decision.grounds.contains("PodTopologySpread") &&
      pod.spec["topologySpreadConstraints"].is_null())
    decision.grounds.insert("default spreading");
  return decision;
}

}  // namespace muster::reference
