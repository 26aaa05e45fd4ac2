// Which volume a claim gets. The scheduler and the binder both decide by these rules.
#pragma once

#include "controller/volumes/model/inventory.h"

namespace muster {

// Why the volume will not do for the claim, in Kubernetes' words, or an empty string.
// The selector is not tried, since a claim that names its volume overrides it.
std::string Mismatch(const ClaimFacts& claim, const VolumeFacts& volume);

bool SelectsVolume(const ClaimFacts& claim, const VolumeFacts& volume);

// The volume whose claimRef names the claim, if it will do. Its class and labels do not matter.
const VolumeFacts* PromisedVolume(const VolumeInventory& inventory, const ClaimFacts& claim);

// Of the free volumes that suit, the one with the fewest access modes, and then the smallest.
const VolumeFacts* BestFreeVolume(const VolumeInventory& inventory, const ClaimFacts& claim);

// Finds one claim's volume for each of many nodes. It lasts until the inventory changes.
class VolumeSearch {
 public:
  VolumeSearch(const VolumeInventory& inventory, const ClaimFacts& claim);

  // The promised volume if there is one, or else the smallest that suits and is not `taken`.
  // Returns nullptr if there is none that the node reaches.
  const VolumeFacts* BestOn(const Object& node, std::span<const VolumeFacts* const> taken) const;

 private:
  int64_t bytes_;
  const VolumeFacts* promised_;
  std::vector<const VolumeShelf*> shelves_;  // For a claim without a selector,
  VolumeShelf selected_;                     // and for one with.
};

}  // namespace muster
