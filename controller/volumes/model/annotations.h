// The annotations through which the scheduler, the binder and provisioners talk to each other.
#pragma once

#include <string_view>

namespace muster {

inline constexpr std::string_view kBindCompleted = "pv.kubernetes.io/bind-completed";
// On a claim or a volume whose reference to the other was not written by a user.
inline constexpr std::string_view kBoundByController = "pv.kubernetes.io/bound-by-controller";
inline constexpr std::string_view kSelectedNode = "volume.kubernetes.io/selected-node";
inline constexpr std::string_view kProvisioner = "volume.kubernetes.io/storage-provisioner";
inline constexpr std::string_view kBetaProvisioner =
    "volume.beta.kubernetes.io/storage-provisioner";
inline constexpr std::string_view kProvisionedBy = "pv.kubernetes.io/provisioned-by";

}  // namespace muster
