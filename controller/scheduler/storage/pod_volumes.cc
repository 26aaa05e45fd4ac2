#include "controller/scheduler/storage/pod_volumes.h"

#include "controller/volumes/model/facts.h"
#include "store/base/text.h"
#include "store/schema/proto/core_v1.pb.h"

namespace muster {

PodVolumes ReadPodVolumes(const corev1::Pod& pod) {
  PodVolumes volumes;
  const metav1::ObjectMeta& metadata = pod.metadata();
  const auto add_claim = [&](std::string_view name, bool is_ephemeral) {
    PodVolumes::Claim claim{Key{kClaims, metadata.namespace_(), name}.ToString(), is_ephemeral};
    if (!Contains(volumes.claims, claim)) volumes.claims.push_back(std::move(claim));
  };
  for (const corev1::Volume& volume : pod.spec().volumes()) {
    const corev1::VolumeSource& source = volume.source();
    if (source.has_persistent_volume_claim()) {
      add_claim(source.persistent_volume_claim().claim_name(), false);
    } else if (source.has_ephemeral()) {
      add_claim(Concat(metadata.name(), "-", volume.name()), true);
      volumes.pod_name = metadata.name();
      volumes.pod_uid = metadata.uid();
    } else if (std::optional<CsiDisk> disk = CsiDiskOf(source)) {
      volumes.disks.push_back(*std::move(disk));
    }
  }
  return volumes;
}

}  // namespace muster
