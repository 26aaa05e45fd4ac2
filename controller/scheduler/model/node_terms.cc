#include "controller/scheduler/model/node_terms.h"

#include "store/base/text.h"
#include "store/schema/proto/core_v1.pb.h"

namespace muster {
namespace {

Selector SelectorOf(const Repeated<corev1::NodeSelectorRequirement>& terms) {
  std::vector<Requirement> requirements;
  for (const auto& term : terms) {
    requirements.push_back(
        {term.key(),
         Requirement::ParseOperator(term.operator_()).value_or(Requirement::Operator::kIn),
         {term.values().begin(), term.values().end()}});
  }
  return Selector(std::move(requirements));
}

// A term that names two nodes can match neither.
std::optional<StringSet> NamedNodes(const Repeated<corev1::NodeSelectorTerm>& terms) {
  StringSet nodes;
  for (const corev1::NodeSelectorTerm& term : terms) {
    StringSet names;
    for (const auto& field : term.match_fields()) {
      if (field.operator_() == "In") names.insert(field.values().begin(), field.values().end());
    }
    if (names.empty()) return std::nullopt;
    if (names.size() == 1) nodes.merge(names);
  }
  return nodes;
}

}  // namespace

NodeTerm::NodeTerm(const corev1::NodeSelectorTerm& term)
    : labels_(SelectorOf(term.match_expressions())), name_(SelectorOf(term.match_fields())) {}

bool NodeTerm::Matches(const Object& node) const {
  return !(labels_.empty() && name_.empty()) &&
         labels_.MatchesWith([&](std::string_view key) { return node.metadata().Label(key); }) &&
         name_.MatchesWith([&](std::string_view /*field*/) { return node.name(); });
}

std::string NodeTerm::ToString() const {
  return Concat(labels_.ToString(), labels_.empty() || name_.empty() ? "" : ",", name_.ToString());
}

NodeTerms::NodeTerms(const corev1::NodeSelector& selector)
    : terms_(selector.node_selector_terms().begin(), selector.node_selector_terms().end()),
      named_nodes_(NamedNodes(selector.node_selector_terms())) {}

bool NodeTerms::Matches(const Object& node) const {
  return std::ranges::any_of(terms_, [&](const NodeTerm& term) { return term.Matches(node); });
}

std::string NodeTerms::ToString() const {
  std::vector<std::string> texts(terms_.size());
  std::ranges::transform(terms_, texts.begin(), &NodeTerm::ToString);
  return Join(texts, " or ");
}

NodeAffinity NodeAffinity::Read(const corev1::NodeAffinity& affinity) {
  NodeAffinity read;
  if (affinity.has_required_during_scheduling_ignored_during_execution())
    read.required.emplace(affinity.required_during_scheduling_ignored_during_execution());
  for (const auto& each : affinity.preferred_during_scheduling_ignored_during_execution())
    read.preferred.push_back({NodeTerm(each.preference()), each.weight()});
  return read;
}

int32_t NodeAffinity::Liking(const Object& node) const {
  int32_t liking = 0;
  for (const auto& [term, weight] : preferred) liking += term.Matches(node) ? weight : 0;
  return liking;
}

}  // namespace muster
