#include "controller/scheduler/storage/provisioning.h"

namespace muster {

Provisioning::Provisioning(const Storage& storage, const ClaimFacts& claim)
    : class_(*storage.inventory().FindClass(claim.terms.class_name)),
      needs_room_(storage.PublishesCapacity(class_.provisioner)) {
  if (!needs_room_) return;
  for (const auto& [key, capacity] : storage.capacities()) {
    if (capacity.class_name != claim.terms.class_name || capacity.largest_bytes < claim.terms.bytes)
      continue;
    std::vector<const Selector*>* file = &other_room_;
    for (const Requirement& each : capacity.nodes.requirements()) {
      if (const auto value = capacity.nodes.PinnedValue(each.key)) {
        file = &room_by_label_[each.key][*value];
        break;
      }
    }
    file->push_back(&capacity.nodes);
  }
}

Reasons Provisioning::Check(const Object& node) const {
  if (class_.provisioner == "kubernetes.io/no-provisioner" || !class_.reach.Includes(node))
    return Reason::kNoVolumeToBind;
  if (needs_room_ && !HasRoomOn(node)) return Reason::kNoStorageCapacity;
  return {};
}

bool Provisioning::HasRoomOn(const Object& node) const {
  const MetadataView metadata = node.metadata();
  const auto selects = [&](const Selector* nodes) {
    return nodes->MatchesWith([&](std::string_view key) { return metadata.Label(key); });
  };
  for (const auto& [key, by_value] : room_by_label_) {
    const std::optional<std::string_view> value = metadata.Label(key);
    const auto room = value ? by_value.find(*value) : by_value.end();
    if (room != by_value.end() && std::ranges::any_of(room->second, selects)) return true;
  }
  return std::ranges::any_of(other_room_, selects);
}

}  // namespace muster
