#include "controller/volumes/model/matching.h"

#include <bit>

#include "store/base/text.h"

namespace muster {
namespace {

std::string_view Shortcoming(const StorageTerms& wanted, const StorageTerms& offered,
                             bool compares_classes) {
  if (offered.bytes < wanted.bytes) return "requested PV is too small";
  if (compares_classes && offered.class_name != wanted.class_name)
    return "storageClassName does not match";
  if (offered.attributes_class != wanted.attributes_class)
    return "volumeAttributesClassName does not match";
  if (offered.is_block != wanted.is_block) return "incompatible volumeMode";
  if (!offered.HasModes(wanted.access_modes)) return "incompatible accessMode";
  return {};
}

std::vector<const VolumeShelf*> ShelvesFor(const VolumeInventory& inventory,
                                           const StorageTerms& wanted) {
  std::vector<const VolumeShelf*> shelves;
  for (const auto& [modes, shelf] : inventory.FreeVolumes(wanted)) {
    if ((modes & wanted.access_modes) == wanted.access_modes) shelves.push_back(&shelf);
  }
  return shelves;
}

}  // namespace

std::string Mismatch(const ClaimFacts& claim, const VolumeFacts& volume) {
  if (volume.is_terminating)
    return Concat("the volume is marked for deletion \"", volume.name(), "\"");
  return std::string(Shortcoming(claim.terms, volume.terms, true));
}

bool SelectsVolume(const ClaimFacts& claim, const VolumeFacts& volume) {
  return claim.selector.MatchesWith(
      [&](std::string_view key) { return volume.object->metadata().Label(key); });
}

const VolumeFacts* PromisedVolume(const VolumeInventory& inventory, const ClaimFacts& claim) {
  const VolumeFacts* promised = nullptr;
  for (const VolumeFacts* volume : inventory.VolumesNaming(claim.object->key)) {
    if (!volume->IsPromisedTo(claim) || volume->is_terminating ||
        !Shortcoming(claim.terms, volume->terms, false).empty())
      continue;
    if (volume->IsBoundTo(claim)) return volume;  // A binding that has begun is finished.
    if (promised == nullptr) promised = volume;
  }
  return promised;
}

const VolumeFacts* BestFreeVolume(const VolumeInventory& inventory, const ClaimFacts& claim) {
  const auto rank = [](const VolumeFacts* volume) {
    return std::tuple(std::popcount(volume->terms.access_modes), volume->terms.bytes,
                      volume->name());
  };
  const VolumeFacts* best = nullptr;
  for (const VolumeShelf* shelf : ShelvesFor(inventory, claim.terms)) {
    const VolumeShelf::Row& row = shelf->CandidatesFor(claim.selector);
    const auto found =
        std::find_if(row.lower_bound(claim.terms.bytes), row.end(),
                     [&](const VolumeFacts* volume) { return SelectsVolume(claim, *volume); });
    if (found != row.end() && (best == nullptr || rank(*found) < rank(best))) best = *found;
  }
  return best;
}

VolumeSearch::VolumeSearch(const VolumeInventory& inventory, const ClaimFacts& claim)
    : bytes_(claim.terms.bytes), promised_(PromisedVolume(inventory, claim)) {
  if (promised_ != nullptr) return;
  shelves_ = ShelvesFor(inventory, claim.terms);
  if (claim.selector.empty()) return;
  for (const VolumeShelf* shelf : std::exchange(shelves_, {})) {
    for (const VolumeFacts* volume : shelf->CandidatesFor(claim.selector)) {
      if (SelectsVolume(claim, *volume)) selected_.Add(*volume);
    }
  }
}

const VolumeFacts* VolumeSearch::BestOn(const Object& node,
                                        std::span<const VolumeFacts* const> taken) const {
  if (promised_ != nullptr) return promised_->reach.Includes(node) ? promised_ : nullptr;
  const VolumeFacts* best = selected_.SmallestOn(node, bytes_, taken);
  for (const VolumeShelf* shelf : shelves_) {
    const VolumeFacts* found = shelf->SmallestOn(node, bytes_, taken);
    if (found != nullptr && (best == nullptr || VolumeShelf::SmallerFirst()(found, best)))
      best = found;
  }
  return best;
}

}  // namespace muster
