#include "store/rules/pod/label_keys.h"

#include <absl/container/flat_hash_map.h>

#include "store/base/string_map.h"
#include "store/value/entries.h"

namespace muster {
namespace {

using Keys = Repeated<std::string>;

constexpr size_t kLongestLabelValue = 63;

// `Term` is a pod affinity term or a spread constraint.
template <typename Term>
void Merge(Term& term, const Keys& keys, const char* op, const Labels& labels) {
  if (!term.has_label_selector()) return;
  for (const std::string& key : keys) {
    const std::string* value = Lookup(labels, key);
    // Validation comes later, and an overlong value must not be copied for each key until then.
    if (value == nullptr || value->size() > kLongestLabelValue) continue;
    auto& requirement = *term.mutable_label_selector()->add_match_expressions();
    requirement.set_key(key);
    requirement.set_operator_(op);
    requirement.add_values(*value);
  }
}

template <typename Affinity>
void MergeAffinity(Affinity& affinity, const Labels& labels) {
  const auto merge = [&](corev1::PodAffinityTerm& term) {
    Merge(term, term.match_label_keys(), "In", labels);
    Merge(term, term.mismatch_label_keys(), "NotIn", labels);
  };
  for (auto& term : *affinity.mutable_required_during_scheduling_ignored_during_execution())
    merge(term);
  for (auto& each : *affinity.mutable_preferred_during_scheduling_ignored_during_execution())
    merge(*each.mutable_pod_affinity_term());
}

void ValidateKeys(const Keys& keys, bool has_selector, const Path& at) {
  if (!keys.empty() && !has_selector)
    return at.Forbidden("must not be specified when labelSelector is not set");
  at.EachMatches(CheckQualifiedName, keys);
}

template <typename Term>
void ValidateMatchKeys(const Term& term, const Path& at) {
  const Keys& keys = term.match_label_keys();
  if (keys.empty()) return;
  ValidateKeys(keys, term.has_label_selector(), at["matchLabelKeys"]);

  absl::flat_hash_map<std::string, int> places;
  for (int i = 0; i < keys.size(); ++i) places[keys[i]] = i;
  // Merging has put each key into the selector once, so only a second mention is the user's.
  ViewSet selected;
  for (const auto& label : term.label_selector().match_labels()) selected.insert(label.key());
  for (const auto& requirement : term.label_selector().match_expressions()) {
    const auto place = places.find(requirement.key());
    if (!selected.insert(requirement.key()).second && place != places.end())
      at[place->second].Invalid(place->first, "exists in both matchLabelKeys and labelSelector");
  }
}

}  // namespace

void MergeLabelKeys(corev1::Pod& pod) {
  const Labels& labels = pod.metadata().labels();
  corev1::PodSpec& spec = *pod.mutable_spec();
  if (spec.affinity().has_pod_affinity())
    MergeAffinity(*spec.mutable_affinity()->mutable_pod_affinity(), labels);
  if (spec.affinity().has_pod_anti_affinity())
    MergeAffinity(*spec.mutable_affinity()->mutable_pod_anti_affinity(), labels);
  for (auto& spread : *spec.mutable_topology_spread_constraints())
    Merge(spread, spread.match_label_keys(), "In", labels);
}

void ValidateLabelKeys(const corev1::PodAffinityTerm& term, const Path& at) {
  ValidateMatchKeys(term, at);
  ValidateKeys(term.mismatch_label_keys(), term.has_label_selector(), at["mismatchLabelKeys"]);
  const ViewSet mismatched(term.mismatch_label_keys().begin(), term.mismatch_label_keys().end());
  at["matchLabelKeys"].Each(term.match_label_keys(), [&](const std::string& key, const Path& here) {
    if (mismatched.contains(key))
      here.Invalid(key, "exists in both matchLabelKeys and mismatchLabelKeys");
  });
}

void ValidateLabelKeys(const corev1::TopologySpreadConstraint& spread, const Path& at) {
  ValidateMatchKeys(spread, at);
}

}  // namespace muster
