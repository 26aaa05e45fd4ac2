#include "controller/scheduler/model/neighbours.h"

#include "store/base/text.h"
#include "store/codec/repeated_field.h"
#include "store/schema/proto/meta_v1.pb.h"

namespace muster {
namespace {

void Adjust(Tally& tally, const NodeState& node, int64_t change) {
  const auto at = tally.try_emplace(&node).first;
  at->second += change;
  if (at->second == 0) tally.erase(at);
}

std::string_view LabelsOf(const Object* object) {
  return object != nullptr
             ? AllOfField(object->metadata().bytes(), metav1::ObjectMeta::kLabelsFieldNumber)
             : "";
}

}  // namespace

template <typename Predicate>
void Neighbours::DropCensusesIf(Predicate predicate) {
  for (auto at = censuses_.begin(); at != censuses_.end();) {
    const auto each = at++;
    if (!predicate(each->second)) continue;
    census_index_.Remove(each->second);
    censuses_.erase(each);
  }
}

bool Neighbours::ObserveNamespace(const Event& event) {
  const std::string_view name = event.object->name();
  const ObjectPtr before = std::exchange(namespaces_[name], event.object);
  if (event.after() == nullptr) namespaces_.erase(name);
  if (LabelsOf(before.get()) == LabelsOf(event.after())) return false;
  DropCensusesIf([](const Census& census) {
    return std::ranges::any_of(census.selectors, [](const PodSelector& selector) {
      return selector.parts().more_namespaces.has_value();
    });
  });
  return true;
}

void Neighbours::Count(const PodClass& pod, const NodeState& node, int sign) {
  CountInCohort(pod, node, sign);
  census_index_.ForEachCandidate(*pod.identity, [&](Census& census) {
    if (census.Matches(*pod.identity, namespaces_)) Adjust(census.tally, node, sign);
  });
  for (const AffinityTerm& term : pod.relations->affinity) CountInStance(term, node, sign);
}

void Neighbours::CountInCohort(const PodClass& pod, const NodeState& node, int sign) {
  const auto [at, is_new] = cohorts_.try_emplace(pod.identity->key());
  Cohort& cohort = at->second;
  if (is_new) {
    cohort.identity = pod.identity;
    for (const Mark mark : pod.identity->marks()) cohorts_by_mark_[mark].insert(&cohort);
  }
  Adjust(cohort.tally, node, sign);
  if (!cohort.tally.empty()) return;
  for (const Mark mark : pod.identity->marks()) {
    auto& marked = cohorts_by_mark_[mark];
    marked.erase(&cohort);
    if (marked.empty()) cohorts_by_mark_.erase(mark);
  }
  cohorts_.erase(at);
}

void Neighbours::CountInStance(const AffinityTerm& term, const NodeState& node, int sign) {
  const std::string key =
      Concat(std::to_string(static_cast<int>(term.kind)), " ", std::to_string(term.weight), " ",
             term.topology_key, term.pods.key());
  auto at = stances_.find(key);
  if (at == stances_.end()) {
    at = stances_.emplace(key, Stance{term}).first;
    stance_index_.Add(at->second, term.pods);
  }
  Adjust(at->second.tally, node, sign);
  if (!at->second.tally.empty()) return;
  stance_index_.Remove(at->second);
  stances_.erase(at);
}

void Neighbours::Settle() {
  constexpr size_t kSpare = 1024;
  if (censuses_.size() <= 2 * censuses_kept_ + kSpare) return;
  DropCensusesIf([](Census& census) { return !std::exchange(census.was_used, false); });
  // Half of the survivors, or the limit would double for ever under selectors that are used once.
  censuses_kept_ = censuses_.size() / 2;
}

const Census& Neighbours::CensusOf(std::span<const PodSelector* const> selectors) {
  std::string key;
  for (const PodSelector* selector : selectors) key += selector->key();
  const auto [at, is_new] = censuses_.try_emplace(std::move(key));
  Census& census = at->second;
  census.was_used = true;
  if (!is_new) return census;

  for (const PodSelector* selector : selectors) census.selectors.push_back(*selector);
  census_index_.Add(census, *selectors.front());
  for (const Mark mark : selectors.front()->RarestAnchor(cohorts_by_mark_)) {
    const auto marked = cohorts_by_mark_.find(mark);
    if (marked == cohorts_by_mark_.end()) continue;
    for (const Cohort* cohort : marked->second) {
      if (!census.Matches(*cohort->identity, namespaces_)) continue;
      for (const auto& [node, pods] : cohort->tally) census.tally[node] += pods;
    }
  }
  return census;
}

}  // namespace muster
