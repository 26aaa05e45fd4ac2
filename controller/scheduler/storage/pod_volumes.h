// The volumes of a pod that bear on where it can run.
#pragma once

#include <string>
#include <vector>

#include "controller/volumes/model/disk.h"

namespace muster {

namespace corev1 {
class Pod;
}

struct PodVolumes {
  struct Claim {
    bool operator==(const Claim&) const = default;

    std::string key;
    bool is_ephemeral = false;
  };

  bool empty() const { return claims.empty() && disks.empty(); }

  std::vector<Claim> claims;   // Each once, in the pod's order.
  std::vector<CsiDisk> disks;  // Those that the pod spells out.
  // These matter only with an ephemeral claim, which the pod must own.
  std::string pod_name;
  std::string pod_uid;
};

// Reads the namespace and the volumes, and with an ephemeral volume the pod's name and uid.
PodVolumes ReadPodVolumes(const corev1::Pod& pod);

}  // namespace muster
