#pragma once

#include <absl/container/btree_set.h>

#include <string>

#include "controller/volumes/model/inventory.h"

namespace muster {

// The claims that would take a free volume at once, filed so that a new volume wakes only one.
class WaitingClaims {
 public:
  // `inventory` must outlive this object.
  explicit WaitingClaims(const VolumeInventory& inventory) : inventory_(inventory) {}

  // To be called when the claim, its class or a volume that names it has changed.
  void Review(std::string_view claim_key);

  // Of the claims that the volume suits the largest, and then the oldest; or nullptr.
  const ClaimFacts* FirstFor(const VolumeFacts& volume) const;

 private:
  struct Place {
    auto operator<=>(const Place&) const = default;

    std::string line;  // Claims in one line differ only in size and in the rest of a selector.
    int64_t negated_bytes = 0;
    int64_t created_seconds = 0;
    std::string claim_key;
  };

  const Place* FirstInLine(const std::string& line, const VolumeFacts& volume) const;

  const VolumeInventory& inventory_;
  absl::btree_set<Place> places_;
  StringMap<Place> place_by_claim_;
};

}  // namespace muster
