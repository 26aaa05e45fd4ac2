#include "controller/volumes/model/inventory.h"

namespace muster {
namespace {

template <typename Facts>
void Fold(StringMap<std::unique_ptr<const Facts>>& table, std::string_view name,
          const Event& event) {
  if (event.after() == nullptr) {
    table.erase(name);
  } else {
    table[name] = std::make_unique<Facts>(Facts::Read(event.object));
  }
}

template <typename Value>
const Value& ValueOrEmpty(const StringMap<Value>& map, std::string_view key) {
  static const Value empty;
  const auto at = map.find(key);
  return at != map.end() ? at->second : empty;
}

}  // namespace

void VolumeInventory::Observe(const Event& event) {
  const Object& object = *event.object;
  if (object.Is(kClaims)) Fold(claims_, object.key, event);
  if (object.Is(kStorageClasses)) Fold(classes_, object.name(), event);
  if (!object.Is(kVolumes)) return;
  if (const VolumeFacts* before = FindVolume(object.name())) Unfile(*before);
  Fold(volumes_, object.name(), event);
  if (const VolumeFacts* after = FindVolume(object.name())) File(*after);
}

bool VolumeInventory::WaitsForConsumer(const ClaimFacts& claim) const {
  const StorageClassFacts* storage_class = FindClass(claim.terms.class_name);
  return storage_class != nullptr && storage_class->waits_for_consumer;
}

const VolumeInventory::Shelves& VolumeInventory::FreeVolumes(const StorageTerms& terms) const {
  return ValueOrEmpty(free_by_family_, terms.Family());
}

const VolumeShelf::Row& VolumeInventory::VolumesNaming(std::string_view claim_key) const {
  return ValueOrEmpty(volumes_by_claim_, claim_key);
}

void VolumeInventory::File(const VolumeFacts& volume) {
  if (!volume.claim_key.empty()) volumes_by_claim_[volume.claim_key].insert(&volume);
  if (volume.is_free())
    free_by_family_[volume.terms.Family()][volume.terms.access_modes].Add(volume);
}

void VolumeInventory::Unfile(const VolumeFacts& volume) {
  if (!volume.claim_key.empty()) {
    VolumeShelf::Row& row = volumes_by_claim_[volume.claim_key];
    row.erase(&volume);
    if (row.empty()) volumes_by_claim_.erase(volume.claim_key);
  }
  if (!volume.is_free()) return;
  const std::string family = volume.terms.Family();
  Shelves& shelves = free_by_family_[family];
  VolumeShelf& shelf = shelves[volume.terms.access_modes];
  shelf.Remove(volume);
  if (shelf.empty()) shelves.erase(volume.terms.access_modes);
  if (shelves.empty()) free_by_family_.erase(family);
}

}  // namespace muster
