#include "controller/scheduler/storage/claim_binding.h"

#include "controller/volumes/model/reservation.h"

namespace muster {

ClaimBinding::ClaimBinding(const Storage& storage, const PodVolumes& pod) {
  const VolumeInventory& inventory = storage.inventory();
  std::vector<const ClaimFacts*> unbound;
  for (const PodVolumes::Claim& use : pod.claims) {
    const ClaimFacts* claim = inventory.FindClaim(use.key);
    if (claim->is_fully_bound()) {
      bound_.push_back(inventory.FindVolume(claim->volume_name));
    } else if (std::ranges::count(unbound, claim) == 0) {
      unbound.push_back(claim);
    }
  }
  // Kubernetes looks first at the claims that are being provisioned, and reports one failure.
  std::ranges::stable_sort(unbound, {}, [](const ClaimFacts* claim) {
    return claim->selected_node ? 0 : claim->terms.bytes;
  });
  for (const ClaimFacts* claim : unbound)
    waiting_.push_back({claim, VolumeSearch(inventory, *claim), Provisioning(storage, *claim)});
}

Reasons ClaimBinding::Check(const Object& node) const {
  Reasons reasons = waiting_.empty() ? Reasons() : CheckWaiting(node);
  for (const VolumeFacts* volume : bound_) {
    if (volume != nullptr && volume->reach.Includes(node)) continue;
    reasons.Add(volume == nullptr ? Reason::kVolumeMissing : Reason::kVolumeNodeAffinity);
    break;
  }
  return reasons;
}

std::vector<Request> ClaimBinding::Reserve(const Object& node) const {
  std::vector<Request> writes;
  const Choice choice = Choose(node);
  for (size_t i = 0; i < choice.size(); ++i) {
    const ClaimFacts& claim = *waiting_[i].claim;
    if (choice[i] != nullptr) {
      if (!choice[i]->IsBoundTo(claim)) writes.push_back(ReserveVolume(*choice[i], claim));
    } else if (!claim.selected_node) {
      writes.push_back(SelectNodeFor(claim, node.name()));
    }
  }
  return writes;
}

ClaimBinding::Choice ClaimBinding::Choose(const Object& node) const {
  Choice choice;
  for (const Waiting& each : waiting_) {
    choice.push_back(each.claim->selected_node
                         ? nullptr
                         : each.search.BestOn(node, {choice.data(), choice.size()}));
  }
  return choice;
}

Reasons ClaimBinding::CheckWaiting(const Object& node) const {
  for (const Waiting& each : waiting_) {
    const std::optional<std::string>& selected = each.claim->selected_node;
    if (selected && *selected != node.name()) return Reason::kNoVolumeToBind;
  }
  const Choice choice = Choose(node);
  for (size_t i = 0; i < choice.size(); ++i) {
    if (choice[i] != nullptr) continue;
    if (Reasons reasons = waiting_[i].provisioning.Check(node); !reasons.empty()) return reasons;
  }
  return {};
}

}  // namespace muster
