// PodTopologySpread.
#pragma once

#include "controller/scheduler/decide/query.h"
#include "controller/scheduler/decide/vectors.h"

namespace muster {

// Gives the query its constraints, and a rule for each that is required.
void PrepareSpread(Query& query);

bool PrefersSpread(const Query& query);
Scores SpreadScores(const Query& query, Integers totals);

}  // namespace muster
