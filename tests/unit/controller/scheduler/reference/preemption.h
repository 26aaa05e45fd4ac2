#pragma once

#include "decision.h"
#include "filters.h"

namespace muster::reference {

// For a pod that fits nowhere, fills in where it would preempt and whom.
void Preempt(const World& world, const std::vector<Host>& hosts, const Pod& pod, Filters& filters,
             Decision& decision);

}  // namespace muster::reference
