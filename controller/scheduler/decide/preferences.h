// The scores that depend on which other nodes there are, and so cannot be kept for each node.
#pragma once

#include "controller/scheduler/decide/query.h"
#include "controller/scheduler/decide/vectors.h"

namespace muster {

// Whether any of them could tell two nodes apart.
bool HasPreferences(const Query& query);

// Unweighted, by plugin. One that Kubernetes skips is absent.
using Scorecard = std::vector<std::pair<Plugin, Scores>>;

// Adds them to `totals`, in which exactly the nodes that fit must be admitted. Without a `card`,
// a score that is the same for all nodes is left out.
void AddPreferences(const Query& query, Totals totals, Scorecard* card = nullptr);

}  // namespace muster
