#include "controller/scheduler/storage/volume_query.h"

#include "controller/scheduler/storage/refusal.h"
#include "store/base/text.h"
#include "store/write/request.h"

namespace muster {

VolumeQuery::VolumeQuery(const Storage& storage, const PodVolumes& pod, const Profile& profile)
    : refusal_(VolumeRefusal(storage.inventory(), pod, profile)) {
  if (pod.empty() || !refusal_.empty()) return;
  if (profile.Runs(Plugin::kVolumeRestrictions)) {
    for (const PodVolumes::Claim& use : pod.claims) {
      if (use.is_ephemeral ||
          !storage.inventory().FindClaim(use.key)->terms.HasModes(StorageTerms::kOncePod))
        continue;
      exclusive_claims_.push_back(use.key);
      exclusive_users_ += storage.UsesOf(use.key);
    }
  }
  if (profile.Runs(Plugin::kNodeVolumeLimits)) limits_.emplace(storage, pod);
  if (profile.Runs(Plugin::kVolumeBinding)) binding_.emplace(storage, pod);
  if (profile.Runs(Plugin::kVolumeZone)) zones_.emplace(storage, pod);
}

int64_t VolumeQuery::ExclusiveUsesBy(const PodVolumes& other) const {
  return std::ranges::count_if(other.claims, [&](const PodVolumes::Claim& use) {
    return !use.is_ephemeral && Contains(exclusive_claims_, use.key);
  });
}

Reasons VolumeQuery::Check(const Object& node,
                           std::span<const PodVolumes* const> neighbours) const {
  if (limits_ && !limits_->Allows(node.name(), neighbours)) return Reason::kTooManyVolumes;
  if (binding_) {
    if (const Reasons reasons = binding_->Check(node); !reasons.empty()) return reasons;
  }
  if (zones_ && !zones_->Allows(node)) return Reason::kVolumeZone;
  return {};
}

std::vector<Request> VolumeQuery::Reserve(const Object& node) const {
  return binding_ ? binding_->Reserve(node) : std::vector<Request>();
}

}  // namespace muster
