// Volumes as CSI drivers know them. The drivers have taken over Kubernetes' own cloud plugins.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace muster {

namespace corev1 {
class PersistentVolume;
class VolumeSource;
}  // namespace corev1

// Its volumes count against the driver's limit only where the CSINode lists it as migrated.
inline constexpr std::string_view kPortworxPlugin = "kubernetes.io/portworx-volume";

struct CsiDisk {
  bool operator==(const CsiDisk&) const = default;

  std::string driver;
  std::string handle;
  bool is_of_portworx_plugin = false;
};

// These return nothing unless the volume is attached by a driver and counts against its limit.
std::optional<CsiDisk> CsiDiskOf(const corev1::PersistentVolume& volume);
std::optional<CsiDisk> CsiDiskOf(const corev1::VolumeSource& source);

struct MigratedPlugin {
  std::string_view name;
  std::string_view driver;
  bool counts_against_limit = true;
};

// Returns nullptr unless `provisioner` names a plugin whose work a driver now does.
const MigratedPlugin* FindMigratedPlugin(std::string_view provisioner);

}  // namespace muster
