#include "store/base/text.h"
#include "store/rules/metadata.h"
#include "store/rules/pod/label_keys.h"
#include "store/rules/pod/pod.h"
#include "store/rules/pod/validate_parts.h"

namespace muster {
namespace {

constexpr std::string_view kRequired = "requiredDuringSchedulingIgnoredDuringExecution";
constexpr std::string_view kPreferred = "preferredDuringSchedulingIgnoredDuringExecution";

void ValidateToleration(const corev1::Toleration& toleration, const Path& at) {
  const std::string& op = toleration.operator_();
  at["key"].EmptyOrMatches(CheckQualifiedName, toleration.key());
  if (toleration.key().empty() && op != "Exists")
    at["operator"].Invalid(op, "operator must be Exists when `key` is empty");
  if (op == "Exists") {
    if (!toleration.value().empty())
      at["operator"].Invalid(op, "value must be empty when `operator` is 'Exists'");
  } else if (op.empty() || at["operator"].OneOf(op, {"Equal", "Exists"})) {
    at["operator"].Matches(CheckLabelValue, toleration.value());
  }
  if (toleration.has_toleration_seconds() && toleration.effect() != "NoExecute") {
    at["effect"].Invalid(toleration.effect(),
                         "effect must be 'NoExecute' when `tolerationSeconds` is set");
  }
  if (!toleration.effect().empty())
    at["effect"].OneOf(toleration.effect(), {"NoSchedule", "PreferNoSchedule", "NoExecute"});
}

void ValidateLabelRequirement(const corev1::NodeSelectorRequirement& requirement, const Path& at) {
  const std::string& op = requirement.operator_();
  const int values = requirement.values_size();
  if (IsOneOf(op, {"In", "NotIn"})) {
    if (values == 0) at["values"].Required("must be specified when `operator` is 'In' or 'NotIn'");
  } else if (IsOneOf(op, {"Exists", "DoesNotExist"})) {
    if (values > 0)
      at["values"].Forbidden("may not be specified when `operator` is 'Exists' or 'DoesNotExist'");
  } else if (IsOneOf(op, {"Gt", "Lt"})) {
    if (values != 1)
      at["values"].Required("must be specified single value when `operator` is 'Lt' or 'Gt'");
  } else {
    at["operator"].Invalid(op, "not a valid selector operator");
  }
  at["key"].Matches(CheckQualifiedName, requirement.key());
}

void ValidateFieldRequirement(const corev1::NodeSelectorRequirement& requirement, const Path& at) {
  if (!IsOneOf(requirement.operator_(), {"In", "NotIn"})) {
    at["operator"].Invalid(requirement.operator_(), "not a valid selector operator");
  } else if (requirement.values_size() != 1) {
    at["values"].Required(
        "must be only one value when `operator` is 'In' or 'NotIn' for node field selector");
  }
  if (requirement.key() != "metadata.name")
    at["key"].Invalid(requirement.key(), "not a valid field selector key");
}

void ValidateNodeTerm(const corev1::NodeSelectorTerm& term, const Path& at) {
  at["matchExpressions"].Each(term.match_expressions(), ValidateLabelRequirement);
  at["matchFields"].Each(term.match_fields(), ValidateFieldRequirement);
}

void ValidatePodTerm(const corev1::PodAffinityTerm& term, const Path& at) {
  ValidateSelector(term.label_selector(), at["labelSelector"]);
  ValidateSelector(term.namespace_selector(), at["namespaceSelector"]);
  for (const std::string& name : term.namespaces()) at["namespace"].Matches(CheckDnsLabel, name);
  at["topologyKey"].Present(term.topology_key());
  at["topologyKey"].Matches(CheckQualifiedName, term.topology_key());
  ValidateLabelKeys(term, at);
}

template <typename Affinity>
void ValidatePodAffinity(const Affinity& affinity, const Path& at) {
  at[kRequired].Each(affinity.required_during_scheduling_ignored_during_execution(),
                     ValidatePodTerm);
  at[kPreferred].Each(affinity.preferred_during_scheduling_ignored_during_execution(),
                      [](const auto& term, const Path& here) {
                        here["weight"].Between(term.weight(), 1, 100);
                        ValidatePodTerm(term.pod_affinity_term(), here["podAffinityTerm"]);
                      });
}

void ValidateSpread(const Repeated<corev1::TopologySpreadConstraint>& constraints, const Path& at) {
  StringSet seen;
  at.Each(constraints, [&](const corev1::TopologySpreadConstraint& spread, const Path& here) {
    here["maxSkew"].AtLeast(spread.max_skew(), 1);
    here["topologyKey"].Present(spread.topology_key());
    here["whenUnsatisfiable"].OneOf(spread.when_unsatisfiable(),
                                    {"DoNotSchedule", "ScheduleAnyway"});
    const std::string pair =
        Concat("{", spread.topology_key(), ", ", spread.when_unsatisfiable(), "}");
    if (!seen.insert(pair).second) here["{topologyKey, whenUnsatisfiable}"].Duplicate(pair);
    if (spread.has_min_domains() && here["minDomains"].AtLeast(spread.min_domains(), 1) &&
        spread.when_unsatisfiable() != "DoNotSchedule") {
      here["minDomains"].Invalid(spread.min_domains(), "can only be used with DoNotSchedule");
    }
    if (spread.has_node_affinity_policy())
      here["nodeAffinityPolicy"].OneOf(spread.node_affinity_policy(), {"Honor", "Ignore"});
    if (spread.has_node_taints_policy())
      here["nodeTaintsPolicy"].OneOf(spread.node_taints_policy(), {"Honor", "Ignore"});
    ValidateSelector(spread.label_selector(), here["labelSelector"]);
    ValidateLabelKeys(spread, here);
  });
}

}  // namespace

void ValidateNodeTerms(const corev1::NodeSelector& selector, const Path& at) {
  if (selector.node_selector_terms().empty())
    at["nodeSelectorTerms"].Required("must have at least one node selector term");
  at["nodeSelectorTerms"].Each(selector.node_selector_terms(), ValidateNodeTerm);
}

void ValidateNodeAffinity(const corev1::NodeAffinity& affinity, const Path& at) {
  if (affinity.has_required_during_scheduling_ignored_during_execution())
    ValidateNodeTerms(affinity.required_during_scheduling_ignored_during_execution(),
                      at[kRequired]);
  at[kPreferred].Each(affinity.preferred_during_scheduling_ignored_during_execution(),
                      [](const auto& term, const Path& here) {
                        here["weight"].Between(term.weight(), 1, 100);
                        ValidateNodeTerm(term.preference(), here["preference"]);
                      });
}

void ValidatePlacement(const corev1::PodSpec& spec, const Path& at) {
  at["nodeName"].EmptyOrMatches(CheckDnsSubdomain, spec.node_name());
  ValidateLabels(spec.node_selector(), at["nodeSelector"]);
  at["tolerations"].Each(spec.tolerations(), ValidateToleration);
  ValidateNodeAffinity(spec.affinity().node_affinity(), at["affinity.nodeAffinity"]);
  ValidatePodAffinity(spec.affinity().pod_affinity(), at["affinity.podAffinity"]);
  ValidatePodAffinity(spec.affinity().pod_anti_affinity(), at["affinity.podAntiAffinity"]);
  ValidateSpread(spec.topology_spread_constraints(), at["topologySpreadConstraints"]);
  ViewSet gates;
  at["schedulingGates"].Each(spec.scheduling_gates(), [&](const auto& gate, const Path& here) {
    here.Matches(CheckQualifiedName, gate.name());
    if (!gates.insert(gate.name()).second) here.Duplicate(gate.name());
  });
}

}  // namespace muster
