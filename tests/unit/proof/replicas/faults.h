// What goes wrong with a fleet.
#pragma once

#include "proof/checker.h"
#include "proof/replicas/fleet.h"

namespace muster::proof {

// Strikes with every kind of fault once, mostly one of the replicas' together with one of etcd's,
// in an order that the seed chooses. `await_service` must return once a write has gone through one
// of the replicas that it is given. Fails if the fleet does not get over a fault.
absl::Status InflictFaults(Fleet& fleet, uint64_t seed, Tally& tally,
                           const std::function<absl::Status(std::span<const int>)>& await_service);

// The names under which they are tallied.
std::vector<std::string> FleetFaultNames();

}  // namespace muster::proof
