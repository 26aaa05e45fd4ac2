#pragma once

#include "apiserver/server/gauge.h"
#include "controller/minion/sync.h"

namespace muster {

// How stale the list of each source of minions is, and why.
std::vector<Gauge> SourceGauges(const std::vector<SourceListing>& sources, Uptime now);

}  // namespace muster
