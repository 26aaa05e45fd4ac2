#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "controller/scheduler/policy/policy.h"
#include "controller/scheduler/storage/attach_limits.h"
#include "controller/scheduler/storage/claim_binding.h"
#include "controller/scheduler/storage/volume_zones.h"

namespace muster {

// One pod's volumes against the Storage. It is valid while `pod` lives, and until the storage
// next observes an event.
class VolumeQuery {
 public:
  VolumeQuery(const Storage& storage, const PodVolumes& pod, const Profile& profile);

  // Not empty if the pod is rejected as a whole. The rest then has no meaning.
  const std::string& refusal() const { return refusal_; }

  // Uses of this pod's ReadWriteOncePod claims: by all bound pods, and by one.
  int64_t exclusive_users() const { return exclusive_users_; }
  int64_t ExclusiveUsesBy(const PodVolumes& other) const;

  // NodeVolumeLimits, VolumeBinding and VolumeZone: the reasons of the first that rejects.
  // `neighbours` are the volumes of the pods on the node.
  Reasons Check(const Object& node, std::span<const PodVolumes* const> neighbours) const;

  // Whether every claim is fully bound, so that the pod may be bound at once.
  bool is_bound() const { return !binding_ || binding_->is_bound(); }

  // For a node that passed Check, the writes that are still needed. Empty if all have been made,
  // and the binder or a provisioner is awaited.
  std::vector<Request> Reserve(const Object& node) const;

 private:
  std::string refusal_;
  std::vector<std::string_view> exclusive_claims_;
  int64_t exclusive_users_ = 0;
  std::optional<AttachLimits> limits_;
  std::optional<ClaimBinding> binding_;
  std::optional<VolumeZones> zones_;
};

}  // namespace muster
