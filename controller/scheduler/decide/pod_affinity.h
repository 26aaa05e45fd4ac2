// InterPodAffinity.
#pragma once

#include "controller/scheduler/decide/query.h"
#include "controller/scheduler/decide/vectors.h"

namespace muster {

// Gives the query its rules and pulls, from the pod's terms and from those of bound pods.
void PreparePodAffinity(Query& query);

Scores PodAffinityScores(const Query& query, Integers totals);

// How many terms of `other`, if that were on `node`, would keep the query's pod off it.
int64_t CountRepelling(const Query& query, const PodClass& other, const NodeState& node);

}  // namespace muster
