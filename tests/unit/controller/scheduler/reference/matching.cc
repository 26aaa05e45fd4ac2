#include "matching.h"

#include "store/base/text.h"

namespace muster::reference {
namespace {

bool Holds(const Json& expression, const Json& value) {
  const std::string& relation = expression["operator"].text();
  const Json::Array& values = expression["values"].items();
  if (relation == "In") return Contains(values, value);
  if (relation == "NotIn") return !Contains(values, value);
  if (relation == "Exists") return !value.is_null();
  if (relation == "DoesNotExist") return value.is_null();
  const auto number = ParseInteger<int64_t>(value.text());
  const int64_t bound = std::stoll(values.at(0).text());
  return number && (relation == "Gt" ? *number > bound : *number < bound);
}

bool AllHold(const Json& expressions, const Json& labels) {
  return std::ranges::all_of(expressions.items(), [&](const Json& expression) {
    return Holds(expression, labels[expression["key"].text()]);
  });
}

}  // namespace

bool HasAll(const Json& labels, const Json& wanted) {
  return std::ranges::all_of(wanted.members(),
                             [&](const auto& label) { return labels[label.key] == label.value; });
}

bool Selects(const Json& selector, const Json& labels) {
  return !selector.is_null() && HasAll(labels, selector["matchLabels"]) &&
         AllHold(selector["matchExpressions"], labels);
}

bool IsEmptySelector(const Json& selector) {
  return selector["matchLabels"].members().empty() && selector["matchExpressions"].items().empty();
}

bool NodeTermMatches(const Json& term, const Node& node) {
  return !term.members().empty() && AllHold(term["matchExpressions"], node.labels) &&
         std::ranges::all_of(term["matchFields"].items(),
                             [&](const Json& field) { return Holds(field, node.name); });
}

bool Accepts(const Pod& pod, const Node& node) {
  const Json& required = Required(pod, "nodeAffinity");
  return HasAll(node.labels, pod.spec["nodeSelector"]) &&
         (required.is_null() ||
          std::ranges::any_of(required["nodeSelectorTerms"].items(),
                              [&](const Json& term) { return NodeTermMatches(term, node); }));
}

bool Tolerates(const Pod& pod, const Json& taint) {
  return std::ranges::any_of(pod.spec["tolerations"].items(), [&](const Json& toleration) {
    const auto covers = [&](std::string_view field) {
      return toleration[field].text().empty() || toleration[field] == taint[field];
    };
    return covers("key") && covers("effect") &&
           (toleration["operator"].text() == "Exists" ||
            toleration["value"].text() == taint["value"].text());
  });
}

bool ToleratesHardTaints(const Pod& pod, const Node& node) {
  return std::ranges::all_of(node.spec["taints"].items(), [&](const Json& taint) {
    return taint["effect"].text() == "PreferNoSchedule" || Tolerates(pod, taint);
  });
}

const Json& Required(const Pod& pod, std::string_view kind) {
  return pod.spec["affinity"][kind]["requiredDuringSchedulingIgnoredDuringExecution"];
}

const Json& Preferred(const Pod& pod, std::string_view kind) {
  return pod.spec["affinity"][kind]["preferredDuringSchedulingIgnoredDuringExecution"];
}

bool PodTermMatches(const World& world, const Pod& owner, const Json& term, const Pod& other) {
  if (!Selects(term["labelSelector"], other.labels)) return false;
  const Json::Array& listed = term["namespaces"].items();
  const Json& selector = term["namespaceSelector"];
  if (listed.empty() && selector.is_null()) return owner.namespace_name == other.namespace_name;
  return Contains(listed, Json(other.namespace_name)) ||
         Selects(selector,
                 world.others.at("namespaces//" + other.namespace_name)["metadata"]["labels"]);
}

Json::Array SpreadConstraints(const Pod& pod, std::string_view when_unsatisfiable) {
  Json::Array constraints;
  for (Json constraint : pod.spec["topologySpreadConstraints"].items()) {
    if (constraint["whenUnsatisfiable"].text() != when_unsatisfiable) continue;
    const Json keys = constraint["matchLabelKeys"];
    for (const Json& key : keys.items()) {
      if (const Json* value = pod.labels.Find(key.text()))
        constraint.Slot("labelSelector").Slot("matchLabels").Slot(key.text()) = *value;
    }
    constraints.push_back(std::move(constraint));
  }
  return constraints;
}

bool HasEveryKey(const Node& node, const Json::Array& constraints) {
  return std::ranges::all_of(constraints, [&](const Json& constraint) {
    return node.labels.Find(constraint["topologyKey"].text()) != nullptr;
  });
}

bool SpreadIncludes(const Pod& owner, const Json& constraint, const Node& node) {
  return (constraint["nodeAffinityPolicy"].text() == "Ignore" || Accepts(owner, node)) &&
         (constraint["nodeTaintsPolicy"].text() != "Honor" || ToleratesHardTaints(owner, node));
}

bool SpreadCounts(const Pod& owner, const Json& constraint, const Pod& other) {
  const Json& selector = constraint["labelSelector"];
  return !other.is_terminating && other.namespace_name == owner.namespace_name &&
         !IsEmptySelector(selector) && Selects(selector, other.labels);
}

}  // namespace muster::reference
