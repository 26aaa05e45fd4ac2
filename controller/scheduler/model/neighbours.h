#pragma once

#include <absl/container/node_hash_map.h>

#include <span>

#include "controller/scheduler/model/node_state.h"
#include "store/state/event.h"

namespace muster {

// How many pods on each node match all of some selectors.
struct Census {
  bool Matches(const Identity& pod, const Namespaces& namespaces) const {
    return std::ranges::all_of(
        selectors, [&](const PodSelector& selector) { return selector.Matches(pod, namespaces); });
  }

  std::vector<PodSelector> selectors;
  Tally tally;
  bool was_used = true;
};

// How many pods on each node have one affinity term.
struct Stance {
  AffinityTerm term;
  Tally tally;
};

// Where the bound pods are, by their labels and by their affinity terms. A census is taken when it
// is first asked for and then kept up to date, so no decision looks at all pods.
class Neighbours {
 public:
  // Returns whether the namespace's labels have changed.
  bool ObserveNamespace(const Event& event);
  void Count(const PodClass& pod, const NodeState& node, int sign);

  // Drops censuses that have fallen out of use, if there are many.
  void Settle();

  // There must be a selector. The result lasts until Settle or ObserveNamespace.
  const Census& CensusOf(std::span<const PodSelector* const> selectors);

  // Visits the terms of bound pods that match `pod`, in no particular order.
  template <typename Visit>
  void ForEachStanceOn(const Identity& pod, Visit visit) const {
    stance_index_.ForEachCandidate(pod, [&](const Stance& stance) {
      if (stance.term.pods.Matches(pod, namespaces_)) visit(stance);
    });
  }

  const Namespaces& namespaces() const { return namespaces_; }

 private:
  template <typename Value>
  using StableMap = absl::node_hash_map<std::string, Value, StringHash, std::equal_to<>>;

  // The pods of one identity.
  struct Cohort {
    std::shared_ptr<const Identity> identity;
    Tally tally;
  };

  void CountInCohort(const PodClass& pod, const NodeState& node, int sign);
  void CountInStance(const AffinityTerm& term, const NodeState& node, int sign);
  template <typename Predicate>
  void DropCensusesIf(Predicate predicate);

  Namespaces namespaces_;
  StableMap<Cohort> cohorts_;
  absl::flat_hash_map<Mark, absl::flat_hash_set<const Cohort*>> cohorts_by_mark_;
  StableMap<Census> censuses_;
  SelectorIndex<Census> census_index_;
  size_t censuses_kept_ = 0;  // By the last Settle that dropped any.
  StableMap<Stance> stances_;
  SelectorIndex<Stance> stance_index_;
};

}  // namespace muster
