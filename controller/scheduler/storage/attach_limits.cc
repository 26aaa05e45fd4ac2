#include "controller/scheduler/storage/attach_limits.h"

#include <algorithm>
#include <array>

namespace muster {
namespace {

template <typename T>
void SortUnique(std::vector<T>& items) {
  std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

}  // namespace

AttachLimits::AttachLimits(const Storage& storage, const PodVolumes& pod)
    : storage_(storage),
      wanted_(DisksOf(std::array{&pod}, true)),
      wanted_without_portworx_(DisksOf(std::array{&pod}, false)) {}

bool AttachLimits::Allows(std::string_view node,
                          std::span<const PodVolumes* const> neighbours) const {
  const Storage::Limits* limits = wanted_.empty() ? nullptr : storage_.LimitsOf(node);
  if (limits == nullptr) return true;
  const StringMap<Storage::Attachment>* attachments = storage_.AttachmentsOf(node);
  size_t most_attached = attachments != nullptr ? attachments->size() : 0;
  for (const PodVolumes* pod : neighbours) most_attached += pod->claims.size() + pod->disks.size();
  if (SurelyFits(*limits, most_attached)) return true;

  const bool with_portworx = limits->counts_portworx_plugin;
  std::vector<Disk> attached = DisksOf(neighbours, with_portworx);
  // As in Kubernetes, a disk is shared with a pod that uses it, but not with a bare attachment.
  std::vector<Disk> added;
  std::ranges::set_difference(with_portworx ? wanted_ : wanted_without_portworx_, attached,
                              std::back_inserter(added));
  if (attachments != nullptr) {
    for (const auto& [name, attachment] : *attachments) {
      const VolumeFacts* volume = storage_.inventory().FindVolume(attachment.volume_name);
      if (volume != nullptr && volume->is_csi && volume->disk)
        attached.emplace_back(attachment.driver, volume->disk->handle);
    }
    SortUnique(attached);
  }
  return std::ranges::all_of(limits->volumes_by_driver, [&](const auto& limit) {
    const std::string_view driver = limit.first;
    const auto more = std::ranges::count(added, driver, &Disk::first);
    return more == 0 || std::ranges::count(attached, driver, &Disk::first) + more <= limit.second;
  });
}

std::vector<AttachLimits::Disk> AttachLimits::DisksOf(std::span<const PodVolumes* const> pods,
                                                      bool with_portworx) const {
  std::vector<Disk> disks;
  for (const PodVolumes* pod : pods) {
    for (const CsiDisk& disk : pod->disks) {
      if (with_portworx || !disk.is_of_portworx_plugin)
        disks.emplace_back(disk.driver, disk.handle);
    }
    for (const PodVolumes::Claim& use : pod->claims) {
      const ClaimFacts* claim = storage_.inventory().FindClaim(use.key);
      if (claim == nullptr) continue;
      if (const std::optional<Disk> disk = DiskOf(*claim, with_portworx)) disks.push_back(*disk);
    }
  }
  SortUnique(disks);
  return disks;
}

// A claim without a volume stands for the one that its provisioner will make.
std::optional<AttachLimits::Disk> AttachLimits::DiskOf(const ClaimFacts& claim,
                                                       bool with_portworx) const {
  if (const VolumeFacts* volume = storage_.inventory().FindVolume(claim.volume_name)) {
    if (!volume->disk || (volume->disk->is_of_portworx_plugin && !with_portworx))
      return std::nullopt;
    return Disk(volume->disk->driver, volume->disk->handle);
  }
  const StorageClassFacts* storage_class = storage_.inventory().FindClass(claim.terms.class_name);
  if (storage_class == nullptr) return std::nullopt;
  const MigratedPlugin* plugin = FindMigratedPlugin(storage_class->provisioner);
  if (plugin == nullptr) return Disk(storage_class->provisioner, claim.object->key);
  if (!plugin->counts_against_limit || (plugin->name == kPortworxPlugin && !with_portworx))
    return std::nullopt;
  return Disk(plugin->driver, claim.object->key);
}

// Spares most nodes the look-up of every neighbour's claims.
bool AttachLimits::SurelyFits(const Storage::Limits& limits, size_t most_attached) const {
  return std::ranges::all_of(wanted_, [&](const Disk& disk) {
    const auto limit = limits.volumes_by_driver.find(disk.first);
    return limit == limits.volumes_by_driver.end() ||
           std::cmp_less_equal(most_attached + wanted_.size(), limit->second);
  });
}

}  // namespace muster
