#include "controller/scheduler/decide/ranker.h"

#include "controller/scheduler/decide/ceilings.h"
#include "controller/scheduler/decide/resources.h"
#include "controller/scheduler/decide/trial.h"

namespace muster {
namespace {

bool Fits(const Query& query, const NodeState* node) {
  return node != nullptr && Trial(query, *node).Check().empty();
}

// Applies the filters that a ranking leaves out.
std::vector<int32_t> Narrowed(const Query& query, std::vector<int32_t> totals) {
  for (const DomainRule& rule : query.rules)
    KeepWithin(totals, rule.topology->domains, rule.counts, rule.least, rule.most);
  const auto try_each = [&](const auto& nodes) {
    for (const NodeState* node : nodes) {
      if (node != nullptr && node->exists() && totals[node->slot] != kRejected &&
          !Fits(query, node))
        totals[node->slot] = kRejected;
    }
  };
  const Demand& demand = *query.pod_class.demand;
  const bool is_covered_by_columns = demand.host_ports.empty() && demand.disks.empty() &&
                                     !query.volumes &&
                                     (query.needs.empty() || query.needs.back().column != nullptr);
  is_covered_by_columns ? try_each(query.fleet.nodes_with_nominees())
                        : try_each(query.fleet.columns().nodes());
  return totals;
}

// Scores the blocks in the order of their ceilings, until none is left that could do better.
Merit BestUnderCeilings(const ResourceScoring& scoring) {
  const Query& query = scoring.query;
  const Columns& columns = query.fleet.columns();
  std::vector<int32_t> totals(columns.size());
  Admit(totals, query.eligibility().reasons, query.enforced);
  std::vector<Merit> ceilings = Ceilings(scoring, totals);
  if (ceilings.empty()) return {};
  const auto best_under = [&](const Merit& ceiling) {
    const Totals block = std::span(totals).subspan(ceiling.slot(), kBlockSlots);
    ScoreResources(scoring, ceiling.slot(), block);
    return BestOf(block, columns.pod_counts().subspan(ceiling.slot()), ceiling.slot());
  };
  // Mostly the highest is reached, and rules out all others.
  Merit best = best_under(std::exchange(*std::ranges::max_element(ceilings), {}));
  std::erase_if(ceilings, [&](const Merit& ceiling) { return ceiling <= best; });
  std::ranges::sort(ceilings, std::greater());
  for (const Merit& ceiling : ceilings) {
    if (ceiling > best) best = std::max(best, best_under(ceiling));
  }
  return best;
}

// One of the two scores by resources, alone and unweighted.
Scores ResourceScores(ResourceScoring scoring, Plugin plugin) {
  scoring.fit_weight = plugin == Plugin::kNodeResourcesFit ? 1 : 0;
  scoring.balance_weight = 1 - scoring.fit_weight;
  Scores scores(scoring.query.fleet.columns().size());
  for (size_t first = 0; first < scores.size(); first += kBlockSlots)
    ScoreResources(scoring, first, std::span(scores).subspan(first, kBlockSlots));
  return scores;
}

}  // namespace

const NodeState* Ranker::Best(const Query& query) {
  if (!query.refusal.empty()) return nullptr;
  if (Fits(query, query.nominated_node)) return query.nominated_node;
  // Each pod of a DaemonSet names its node, and would be a class of its own to rank.
  if (const StringSet* named = NamedNodes(query.constraints());
      named != nullptr && named->size() == 1 && query.enforced.Has(Reason::kNotNamed)) {
    const NodeState* node = query.fleet.Find(*named->begin());
    return Fits(query, node) ? node : nullptr;
  }

  const Columns& columns = query.fleet.columns();
  if (!HasPreferences(query)) {
    const Merit by_resources = BestByResources(query);
    if (by_resources.total == kRejected) return nullptr;
    const NodeState* favourite = columns.nodes()[by_resources.slot()];
    if (Fits(query, favourite)) return favourite;
  }

  const Ranking& ranking = Refresh(query);
  if (ranking.best().total == kRejected) return nullptr;
  std::vector<int32_t> totals = Narrowed(query, ranking.totals);
  AddPreferences(query, totals);
  const Merit best = BestOf(totals, columns.pod_counts());
  return best.total != kRejected ? columns.nodes()[best.slot()] : nullptr;
}

std::vector<int32_t> Ranker::ScoreAll(const Query& query, Scorecard& card) {
  if (!query.refusal.empty()) return std::vector(query.fleet.columns().size(), kRejected);
  std::vector<int32_t> totals = Narrowed(query, Refresh(query).totals);
  const ResourceScoring scoring(query);
  for (const auto& [plugin, weight] :
       {std::pair(Plugin::kNodeResourcesFit, scoring.fit_weight),
        std::pair(Plugin::kNodeResourcesBalancedAllocation, scoring.balance_weight)}) {
    if (weight > 0) card.emplace_back(plugin, ResourceScores(scoring, plugin));
  }
  AddPreferences(query, totals, &card);
  return totals;
}

// A demand that may never come again is not worth a ranking.
Merit Ranker::BestByResources(const Query& query) {
  const uint64_t demand_id = query.pod_class.demand->id;
  Ranking& ranking = RankingFor(demand_id);
  if (ranking.demand_id != demand_id &&
      std::exchange(ranking.stranger_id, demand_id) != demand_id) {
    if (const ResourceScoring scoring(query); HasCeilings(scoring))
      return BestUnderCeilings(scoring);
  }
  return Refresh(query).best();
}

Ranker::Ranking& Ranker::RankingFor(uint64_t demand_id) {
  return rankings_[absl::Hash<uint64_t>()(demand_id) % rankings_.size()];
}

const Ranker::Ranking& Ranker::Refresh(const Query& query) {
  const Columns& columns = query.fleet.columns();
  const uint64_t demand_id = query.pod_class.demand->id;
  const size_t blocks = columns.size() / kBlockSlots;
  const ResourceScoring scoring(query);
  const std::span<const Reasons> reasons = query.eligibility().reasons;
  Ranking& ranking = RankingFor(demand_id);
  std::vector<Merit>& tree = ranking.tree;

  const auto score = [&](size_t block) {
    const size_t first = block * kBlockSlots;
    const Totals totals = std::span(ranking.totals).subspan(first, kBlockSlots);
    Admit(totals, reasons.subspan(first), query.enforced);
    ScoreResources(scoring, first, totals);
    tree[blocks + block] = BestOf(totals, columns.pod_counts().subspan(first), first);
  };
  const auto play = [&](size_t at) { tree[at] = std::max(tree[2 * at], tree[2 * at + 1]); };
  const auto score_and_replay = [&](size_t block) {
    score(block);
    for (size_t at = (blocks + block) / 2; at > 0; at /= 2) play(at);
  };

  const bool is_own = ranking.demand_id == demand_id && tree.size() == 2 * blocks &&
                      ranking.policy_version == query.fleet.policy_version();
  if (!is_own || !columns.ForEachChangedBlock(ranking.version, score_and_replay)) {
    ranking.totals.resize(columns.size());
    tree.resize(2 * blocks);
    for (size_t block = 0; block < blocks; ++block) score(block);
    for (size_t at = blocks; at > 1; --at) play(at - 1);
  }
  ranking.demand_id = demand_id;
  ranking.policy_version = query.fleet.policy_version();
  ranking.version = columns.version();
  return ranking;
}

}  // namespace muster
