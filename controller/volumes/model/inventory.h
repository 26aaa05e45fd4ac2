#pragma once

#include <map>
#include <memory>

#include "controller/volumes/model/shelf.h"
#include "store/state/event.h"

namespace muster {

// The claims, volumes and classes, folded from events. A pointer lasts until the next event.
class VolumeInventory {
 public:
  using Shelves = std::map<uint8_t, VolumeShelf>;  // By their volumes' access modes.

  // Ignores other kinds, and does not use `event.before`.
  void Observe(const Event& event);

  // These return nullptr if there is no such thing.
  const ClaimFacts* FindClaim(std::string_view key) const { return Find(claims_, key); }
  const VolumeFacts* FindVolume(std::string_view name) const { return Find(volumes_, name); }
  const StorageClassFacts* FindClass(std::string_view name) const { return Find(classes_, name); }

  // Whether the claim's volume is chosen only with a pod's node.
  bool WaitsForConsumer(const ClaimFacts& claim) const;

  // The free volumes of the family of `terms`.
  const Shelves& FreeVolumes(const StorageTerms& terms) const;
  // The volumes whose claimRef names this key.
  const VolumeShelf::Row& VolumesNaming(std::string_view claim_key) const;

 private:
  template <typename Facts>
  using Table = StringMap<std::unique_ptr<const Facts>>;

  template <typename Facts>
  static const Facts* Find(const Table<Facts>& table, std::string_view name) {
    const auto at = table.find(name);
    return at != table.end() ? at->second.get() : nullptr;
  }

  void File(const VolumeFacts& volume);
  void Unfile(const VolumeFacts& volume);

  Table<ClaimFacts> claims_;
  Table<VolumeFacts> volumes_;
  Table<StorageClassFacts> classes_;
  StringMap<Shelves> free_by_family_;
  StringMap<VolumeShelf::Row> volumes_by_claim_;
};

}  // namespace muster
