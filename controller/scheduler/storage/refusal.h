#pragma once

#include <string>

#include "controller/scheduler/policy/policy.h"
#include "controller/scheduler/storage/storage.h"

namespace muster {

// Why the pod's claims keep it off every node, in Kubernetes' words, or an empty string.
std::string VolumeRefusal(const VolumeInventory& inventory, const PodVolumes& pod,
                          const Profile& profile);

}  // namespace muster
