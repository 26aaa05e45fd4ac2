#include "controller/volumes/model/disk.h"

#include "store/base/text.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/value/entries.h"
#include "store/value/well_known.h"

namespace muster {
namespace {

constexpr MigratedPlugin kEbs = {"kubernetes.io/aws-ebs", "ebs.csi.aws.com"};
constexpr MigratedPlugin kGce = {"kubernetes.io/gce-pd", "pd.csi.storage.gke.io"};
constexpr MigratedPlugin kAzureDisk = {"kubernetes.io/azure-disk", "disk.csi.azure.com"};
constexpr MigratedPlugin kCinder = {"kubernetes.io/cinder", "cinder.csi.openstack.org"};
constexpr MigratedPlugin kPortworx = {kPortworxPlugin, "pxd.portworx.com"};
constexpr MigratedPlugin kAzureFile = {"kubernetes.io/azure-file", "file.csi.azure.com", false};
constexpr MigratedPlugin kVsphere = {"kubernetes.io/vsphere-volume", "csi.vsphere.vmware.com",
                                     false};

// `zones` is a zone label's value. A disk in several zones is known by their region.
std::string GceHandle(std::string_view name, std::string_view zones) {
  const std::string_view zone = zones.substr(0, zones.find("__"));
  const std::string place = zone != zones ? Concat("regions/", zone.substr(0, zone.rfind('-')))
                                          : Concat("zones/", zone.empty() ? "UNSPECIFIED" : zone);
  return Concat("projects/UNSPECIFIED/", place, "/disks/", name);
}

template <typename Source>
std::optional<CsiDisk> MigratedDiskOf(const Source& source, std::string_view zones) {
  const auto disk = [](const MigratedPlugin& plugin, std::string handle) {
    return CsiDisk{std::string(plugin.driver), std::move(handle), plugin.name == kPortworxPlugin};
  };
  if (source.has_aws_elastic_block_store()) {
    const std::string& id = source.aws_elastic_block_store().volume_id();  // Perhaps a URL.
    return disk(kEbs, id.substr(id.rfind('/') + 1));
  }
  if (source.has_gce_persistent_disk())
    return disk(kGce, GceHandle(source.gce_persistent_disk().pd_name(), zones));
  if (source.has_azure_disk()) return disk(kAzureDisk, source.azure_disk().disk_uri());
  if (source.has_cinder()) return disk(kCinder, source.cinder().volume_id());
  if (source.has_portworx_volume()) return disk(kPortworx, source.portworx_volume().volume_id());
  return std::nullopt;
}

}  // namespace

std::optional<CsiDisk> CsiDiskOf(const corev1::PersistentVolume& volume) {
  const corev1::PersistentVolumeSource& source = volume.spec().source();
  if (source.has_csi()) return CsiDisk{source.csi().driver(), source.csi().volume_handle()};
  const Labels& labels = volume.metadata().labels();
  const std::string_view zones = LabelOf(labels, "failure-domain.beta.kubernetes.io/zone");
  return MigratedDiskOf(source, zones.empty() ? LabelOf(labels, kZoneLabel) : zones);
}

std::optional<CsiDisk> CsiDiskOf(const corev1::VolumeSource& source) {
  return MigratedDiskOf(source, {});
}

const MigratedPlugin* FindMigratedPlugin(std::string_view provisioner) {
  for (const MigratedPlugin* plugin :
       {&kEbs, &kGce, &kAzureDisk, &kCinder, &kPortworx, &kAzureFile, &kVsphere}) {
    if (plugin->name == provisioner) return plugin;
  }
  return nullptr;
}

}  // namespace muster
