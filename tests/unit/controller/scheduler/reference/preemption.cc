#include "preemption.h"

#include "matching.h"
#include "store/base/text.h"

namespace muster::reference {
namespace {

using Pods = std::vector<const Pod*>;

struct Candidate {
  // Lowest is best. Starts are compared apart, since there the latest is.
  auto Harm() const {
    int64_t sum = 0;
    for (const Pod* victim : victims) sum += victim->priority + (int64_t{1} << 31);
    return std::tuple(violations, victims.front()->priority, sum, victims.size());
  }

  const Node* node = nullptr;
  Pods victims;  // The most important first.
  int64_t violations = 0;
};

bool IsBetter(const Candidate& a, const Candidate& b) {
  return std::tuple(a.Harm(), b.victims.front()->started, a.node->created, a.node->name) <
         std::tuple(b.Harm(), a.victims.front()->started, b.node->created, b.node->name);
}

bool IsMoreImportant(const Pod* a, const Pod* b) {
  return std::tie(b->priority, a->started, a->created, a->key) <
         std::tie(a->priority, b->started, b->created, b->key);
}

// Those of `pods` for which, taken in order, some budget has nothing left.
Pods Violating(const World& world, const Pods& pods) {
  std::map<const Json*, int64_t> spent;
  Pods violating;
  for (const Pod* pod : pods) {
    bool violates = false;
    for (const Json* budget :
         world.List(Concat("poddisruptionbudgets.policy/", pod->namespace_name, "/"))) {
      const Json& selector = (*budget)["spec"]["selector"];
      const Json& status = (*budget)["status"];
      if (pod->labels.members().empty() || IsEmptySelector(selector) ||
          !Selects(selector, pod->labels) ||
          status["disruptedPods"].Find(Key::Parse(pod->key).name) != nullptr)
        continue;
      violates |= ++spent[budget] > status["disruptionsAllowed"].integer();
    }
    if (violates) violating.push_back(pod);
  }
  return violating;
}

std::optional<Candidate> CandidateAt(const World& world, const Host& host, const Pod& pod,
                                     Filters& filters) {
  Pods lower = host.pods;
  std::erase_if(lower, [&](const Pod* other) { return other->priority >= pod.priority; });
  if (lower.empty() || !filters.Check(host).eviction_may_help || !filters.Check(host, lower).fits())
    return std::nullopt;
  std::ranges::sort(lower, IsMoreImportant);
  Candidate candidate{host.node, lower};
  const Pods violating = Violating(world, lower);
  std::ranges::stable_partition(lower, [&](const Pod* each) { return Contains(violating, each); });
  for (const Pod* spared : lower) {
    Pods rest = candidate.victims;
    std::erase(rest, spared);
    if (filters.Check(host, rest).fits()) {
      candidate.victims = rest;
    } else if (Contains(violating, spared)) {
      ++candidate.violations;
    }
  }
  return candidate;
}

// A node that no eviction could make suitable is not worth waiting for.
bool AwaitsVictims(const Host& host, const Pod& pod, Filters& filters) {
  return host.node->name == pod.nominated_node && filters.Check(host).eviction_may_help &&
         std::ranges::any_of(host.pods, [&](const Pod* other) {
           return other->is_preempted && other->priority < pod.priority;
         });
}

}  // namespace

void Preempt(const World& world, const std::vector<Host>& hosts, const Pod& pod, Filters& filters,
             Decision& decision) {
  if (pod.spec["preemptionPolicy"] == "Never") return;
  std::vector<Candidate> candidates;
  for (const Host& host : hosts) {
    if (AwaitsVictims(host, pod, filters)) {
      decision.grounds.insert("victims still terminating");
      return;
    }
    if (auto candidate = CandidateAt(world, host, pod, filters)) candidates.push_back(*candidate);
  }
  if (candidates.empty()) return;
  const Candidate best = std::ranges::min(candidates, IsBetter);
  decision.nominated_node = best.node->name;
  for (const Pod* victim : best.victims) decision.victims.insert(victim->key);

  decision.grounds.insert(best.victims.size() > 1 ? "several victims" : "one victim");
  for (Candidate& candidate : candidates) candidate.violations = 0;
  if (std::ranges::min(candidates, IsBetter).node != best.node) decision.grounds.insert("budgets");
}

}  // namespace muster::reference
