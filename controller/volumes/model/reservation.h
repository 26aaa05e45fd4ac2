// The writes with which a binding begins. Each fails if its object has changed.
#pragma once

#include "controller/volumes/model/facts.h"
#include "store/write/request.h"

namespace muster {

// Points the volume's claimRef at the claim.
Request ReserveVolume(const VolumeFacts& volume, const ClaimFacts& claim);

// Asks for a volume to be made that the node can reach.
Request SelectNodeFor(const ClaimFacts& claim, std::string_view node);

}  // namespace muster
