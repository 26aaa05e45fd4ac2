#include "controller/scheduler/decide/pod_affinity.h"

namespace muster {
namespace {

using enum AffinityTerm::Kind;

bool Always(size_t /*slot*/) { return true; }

const Topology& TopologyOf(const Query& query, const AffinityTerm& term) {
  return query.fleet.columns().TopologyOf(term.topology_key);
}

const Census& CensusOf(const Query& query, const AffinityTerm& term) {
  return query.fleet.neighbours().CensusOf(std::array{&term.pods});
}

bool IsInDomain(const NodeState& node, const Topology& topology) {
  return node.slot != NodeState::kNoSlot && topology.domains[node.slot] != 0;
}

DomainRule& AddRule(Query& query, Reason reason, const Topology& topology, const Census* census) {
  DomainRule& rule = query.rules.emplace_back(
      DomainRule{reason, &topology, census, std::vector<int32_t>(topology.size())});
  if (census != nullptr) SumByDomain(census->tally, topology, 1, rule.counts, Always);
  return rule;
}

// One pod must match all of the terms.
void AddRequiredRules(Query& query) {
  std::vector<const PodSelector*> selectors;
  std::vector<const Topology*> topologies;
  for (const AffinityTerm& term : query.pod_class.relations->affinity) {
    if (term.kind != kRequired) continue;
    selectors.push_back(&term.pods);
    topologies.push_back(&TopologyOf(query, term));
  }
  if (selectors.empty()) return;
  Neighbours& neighbours = query.fleet.neighbours();
  const Census& census = neighbours.CensusOf(selectors);
  for (const auto& entry : census.tally) {
    const auto holds_node = [&](const Topology* each) { return IsInDomain(*entry.first, *each); };
    if (std::ranges::any_of(topologies, holds_node)) query.pods_of_its_kind += entry.second;
  }
  query.may_be_first_of_its_kind =
      census.Matches(*query.pod_class.identity, neighbours.namespaces());
  for (const Topology* topology : topologies) {
    DomainRule& rule = AddRule(query, Reason::kPodAffinity, *topology, &census);
    rule.counts[0] = -1;
    rule.least = query.may_be_first_of_its_kind && query.pods_of_its_kind == 0 ? 0 : 1;
  }
}

void AddRepulsion(Query& query, const Stance& stance) {
  const Topology& topology = TopologyOf(query, stance.term);
  const auto shared = std::ranges::find_if(query.rules, [&](const DomainRule& rule) {
    return rule.reason == Reason::kRepelled && rule.topology == &topology;
  });
  DomainRule& rule =
      shared != query.rules.end() ? *shared : AddRule(query, Reason::kRepelled, topology, nullptr);
  rule.most = 0;
  SumByDomain(stance.tally, topology, 1, rule.counts, Always);
}

void AddPull(Query& query, const AffinityTerm& term, const Tally& pods, int32_t weight) {
  const Topology& topology = TopologyOf(query, term);
  if (weight != 0 && std::ranges::any_of(pods, [&](const auto& entry) {
        return IsInDomain(*entry.first, topology);
      }))
    query.pulls.push_back({&topology, &pods, weight});
}

}  // namespace

void PreparePodAffinity(Query& query) {
  const Profile& profile = query.profile;
  const bool filters = profile.Runs(Plugin::kInterPodAffinity);
  bool is_pulled = !profile.ignores_preferences_of_bound_pods;
  if (filters) AddRequiredRules(query);
  for (const AffinityTerm& term : query.pod_class.relations->affinity) {
    if (term.kind == kForbidden && filters)
      AddRule(query, Reason::kPodAntiAffinity, TopologyOf(query, term), &CensusOf(query, term))
          .most = 0;
    if (term.kind == kPreferred) {
      is_pulled = true;
      AddPull(query, term, CensusOf(query, term).tally, term.weight);
    }
  }
  query.fleet.neighbours().ForEachStanceOn(*query.pod_class.identity, [&](const Stance& stance) {
    const AffinityTerm& term = stance.term;
    if (term.kind == kForbidden && filters) AddRepulsion(query, stance);
    if (term.kind != kForbidden && is_pulled) {
      AddPull(query, term, stance.tally,
              term.kind == kRequired ? profile.hard_pod_affinity_weight : term.weight);
    }
  });
}

Scores PodAffinityScores(const Query& query, Integers totals) {
  absl::flat_hash_map<const Topology*, std::vector<double>> sums;
  for (const auto& [topology, pods, weight] : query.pulls) {
    SumByDomain<double>(*pods, *topology, weight,
                        sums.try_emplace(topology, topology->size()).first->second, Always);
  }
  // The sums are whole, so the order in which they are added does not matter.
  std::vector<double> raw(totals.size());
  for (const auto& [topology, values] : sums) AddByDomain(raw, topology->domains, values);
  return Scaled(raw, totals, Scale::kLeastToMost);
}

int64_t CountRepelling(const Query& query, const PodClass& other, const NodeState& node) {
  return std::ranges::count_if(other.relations->affinity, [&](const AffinityTerm& term) {
    return term.kind == kForbidden && query.profile.Runs(Plugin::kInterPodAffinity) &&
           term.pods.Matches(*query.pod_class.identity, query.fleet.neighbours().namespaces()) &&
           node.Label(term.topology_key);
  });
}

}  // namespace muster
