// Selectors, terms and tolerations, read straight from their JSON.
#pragma once

#include "world.h"

namespace muster::reference {

// Whether `labels` has every member of `wanted`.
bool HasAll(const Json& labels, const Json& wanted);

// A null selector selects nothing, and an empty one everything.
bool Selects(const Json& selector, const Json& labels);
bool IsEmptySelector(const Json& selector);

bool NodeTermMatches(const Json& term, const Node& node);

// The pod's `nodeSelector` and required node affinity.
bool Accepts(const Pod& pod, const Node& node);

bool Tolerates(const Pod& pod, const Json& taint);
bool ToleratesHardTaints(const Pod& pod, const Node& node);

// `kind` is nodeAffinity, podAffinity or podAntiAffinity.
const Json& Required(const Pod& pod, std::string_view kind);
const Json& Preferred(const Pod& pod, std::string_view kind);

// Whether a term of `owner`'s pod affinity or anti-affinity is about `other`.
bool PodTermMatches(const World& world, const Pod& owner, const Json& term, const Pod& other);

// The pod's own topology spread constraints with that `whenUnsatisfiable`.
Json::Array SpreadConstraints(const Pod& pod, std::string_view when_unsatisfiable);
bool HasEveryKey(const Node& node, const Json::Array& constraints);

// Whether the constraint's two inclusion policies let the node's pods count.
bool SpreadIncludes(const Pod& owner, const Json& constraint, const Node& node);
bool SpreadCounts(const Pod& owner, const Json& constraint, const Pod& other);

}  // namespace muster::reference
