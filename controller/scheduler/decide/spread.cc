#include "controller/scheduler/decide/spread.h"

#include <cmath>

namespace muster {
namespace {

std::span<const SpreadShape> DefaultShapes(const Profile& profile) {
  static const std::vector<SpreadShape> kSystems = {
      {.topology_key = std::string(kHostnameLabel), .max_skew = 3},
      {.topology_key = std::string(kZoneLabel), .max_skew = 5}};
  return profile.default_spread ? *profile.default_spread : kSystems;
}

const Census& CensusOf(const Query& query, const SpreadConstraint& constraint) {
  return query.fleet.neighbours().CensusOf(std::array{&constraint.pods});
}

// A selector without requirements matches the pod that has it, but counts no others.
const Census& Counted(const Query& query, const SpreadConstraint& constraint) {
  static const Census kNone{{PodSelector({})}};
  const std::optional<Selector>& labels = constraint.pods.parts().labels;
  return labels && labels->empty() ? kNone : CensusOf(query, constraint);
}

// A node with one of these reasons is in none of the constraint's domains.
Reasons Exclusions(const SpreadShape& shape) {
  Reasons reasons = Reason::kPodRefused;
  if (shape.honours_node_affinity) reasons.Add(Reason::kNotSelected);
  if (shape.honours_taints) reasons.Add(Reason::kTainted);
  return reasons;
}

// Rejects the nodes that lack the label of one of the required constraints, or of the others.
void KeepFullyLabelled(const Query& query, bool of_required, Totals totals) {
  for (const auto& [shape, pods] : query.spread) {
    if (shape.is_required == of_required)
      KeepLabelled(totals, query.fleet.columns().TopologyOf(shape.topology_key).domains);
  }
}

// The domains, but for 0, that have a node which is admitted.
std::vector<int32_t> DomainsAmong(Integers totals, const Topology& topology) {
  std::vector<int32_t> found;
  std::vector<uint8_t> is_found(topology.size());
  is_found[0] = 1;
  for (size_t slot = 0; slot < totals.size() && found.size() + 1 < is_found.size(); ++slot) {
    const int32_t domain = topology.domains[slot];
    if (totals[slot] != kRejected && std::exchange(is_found[domain], 1) == 0)
      found.push_back(domain);
  }
  return found;
}

DomainRule RuleFor(const Query& query, const SpreadConstraint& constraint) {
  const SpreadShape& shape = constraint.shape;
  const Topology& topology = query.fleet.columns().TopologyOf(shape.topology_key);
  std::vector<int32_t> included(query.fleet.columns().size());
  Admit(included, query.eligibility().reasons, Exclusions(shape));
  KeepFullyLabelled(query, true, included);

  DomainRule rule{Reason::kSpreadSkew, &topology, &Counted(query, constraint),
                  std::vector<int32_t>(topology.size())};
  SumByDomain(rule.census->tally, topology, 1, rule.counts,
              [&](size_t slot) { return included[slot] != kRejected; });
  rule.counts[0] = -1;

  const std::vector<int32_t> domains = DomainsAmong(included, topology);
  int32_t fewest = std::ssize(domains) < shape.min_domains ? 0 : DomainRule::kAny;
  int32_t next_fewest = fewest;
  for (const int32_t domain : domains) {
    next_fewest = std::min(next_fewest, std::max(fewest, rule.counts[domain]));
    fewest = std::min(fewest, rule.counts[domain]);
  }
  const int64_t slack =
      shape.max_skew - (constraint.pods.Matches(*query.pod_class.identity, {}) ? 1 : 0);
  const auto limit = [&](int32_t base) {
    return static_cast<int32_t>(std::min<int64_t>(base + slack, DomainRule::kAny));
  };
  rule.most = limit(fewest);
  rule.emptiest = fewest;
  rule.most_if_emptiest = limit(next_fewest);
  return rule;
}

// Among the nodes that are scored. Those without the label count as one more.
size_t CountDomains(Integers scored, const Topology& topology) {
  if (topology.is_by_node) return CountAdmitted(scored);
  std::vector<int32_t> labelled(scored.begin(), scored.end());
  KeepLabelled(labelled, topology.domains);
  return DomainsAmong(scored, topology).size() +
         (CountAdmitted(labelled) < CountAdmitted(scored) ? 1 : 0);
}

}  // namespace

void PrepareSpread(Query& query) {
  query.spread = query.pod_class.relations->spread;
  if (query.spread.empty()) {
    if (const std::optional<PodSelector> peers = query.fleet.groups().PeersOf(query.pod_class)) {
      for (const SpreadShape& shape : DefaultShapes(query.profile))
        query.default_spread.push_back({shape, *peers});
    }
    query.spread = query.default_spread;
  }
  if (!query.profile.Runs(Plugin::kPodTopologySpread)) return;
  for (const SpreadConstraint& constraint : query.spread) {
    if (constraint.shape.is_required) query.rules.push_back(RuleFor(query, constraint));
  }
}

bool PrefersSpread(const Query& query) {
  return std::ranges::any_of(query.spread,
                             [](const SpreadConstraint& each) { return !each.shape.is_required; });
}

Scores SpreadScores(const Query& query, Integers totals) {
  // The system's defaults must work on clusters that have no zones.
  const bool needs_all_labels = query.default_spread.empty() || query.profile.default_spread;
  std::vector<int32_t> labelled(totals.size());
  std::vector<int32_t> scored(totals.begin(), totals.end());
  if (needs_all_labels) {
    KeepFullyLabelled(query, false, labelled);
    KeepFullyLabelled(query, false, scored);
  }
  std::vector<double> raw(totals.size());
  for (const SpreadConstraint& constraint : query.spread) {
    const SpreadShape& shape = constraint.shape;
    if (shape.is_required) continue;
    const Topology& topology =
        query.fleet.columns().TopologyOf(shape.topology_key, shape.topology_key == kHostnameLabel);
    const std::vector<Reasons>& reasons = query.eligibility().reasons;
    const Reasons exclusions = topology.is_by_node ? Reasons() : Exclusions(shape);
    std::vector<double> values(topology.size());
    SumByDomain(Counted(query, constraint).tally, topology, 1.0, values, [&](size_t slot) {
      return labelled[slot] != kRejected && reasons[slot].Among(exclusions).empty();
    });
    Stretch(values, std::log(static_cast<double>(CountDomains(scored, topology) + 2)),
            shape.max_skew - 1);
    values[0] = 0;
    AddByDomain(raw, topology.domains, values);
  }
  return Scaled(raw, scored, Scale::kRoundedMostToLeast);
}

}  // namespace muster
