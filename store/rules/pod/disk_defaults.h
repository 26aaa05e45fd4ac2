#pragma once

#include "store/rules/rules.h"

namespace muster {

// `source` is that of a pod's volume or of a PersistentVolume.
template <typename Source>
void DefaultDisk(Source& source) {
  if (source.has_iscsi()) Fill(source.mutable_iscsi()->mutable_iscsi_interface(), "default");
  if (source.has_rbd()) {
    Fill(source.mutable_rbd()->mutable_pool(), "rbd");
    Fill(source.mutable_rbd()->mutable_user(), "admin");
    Fill(source.mutable_rbd()->mutable_keyring(), "/etc/ceph/keyring");
  }
  if (source.has_scale_io()) {
    Fill(source.mutable_scale_io()->mutable_storage_mode(), "ThinProvisioned");
    Fill(source.mutable_scale_io()->mutable_fs_type(), "xfs");
  }
  if (source.has_azure_disk()) {
    auto& disk = *source.mutable_azure_disk();
    Fill(disk.mutable_caching_mode(), "ReadWrite");
    Fill(disk.mutable_kind(), "Shared");
    if (!disk.has_fs_type()) disk.set_fs_type("ext4");
    disk.set_read_only(disk.read_only());
  }
}

}  // namespace muster
