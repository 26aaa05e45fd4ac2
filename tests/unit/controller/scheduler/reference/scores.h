#pragma once

#include "world.h"

namespace muster::reference {

// One for each feasible host, in the same order.
using Scores = std::vector<int64_t>;

// Each plugin's weighted scores, by its name. `feasible` points into `hosts`.
std::map<std::string, Scores> Score(const World& world, const std::vector<Host>& hosts,
                                    const std::vector<const Host*>& feasible, const Pod& pod);

// NodeResourcesFit's `scoringStrategy`, or null.
const Json& ScoringStrategy(const World& world);

}  // namespace muster::reference
