#include "controller/scheduler/storage/attach_limits.h"

#include <algorithm>

namespace muster {
namespace {

template <typename T>
void SortUnique(std::vector<T>& items) {
  std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

}  // namespace

AttachLimits::AttachLimits(const Storage& storage, const PodVolumes& pod) : storage_(storage) {
  AddDisks(pod, wanted_);
  SortUnique(wanted_);
}

bool AttachLimits::Allows(std::string_view node,
                          std::span<const PodVolumes* const> neighbours) const {
  const Storage::Limits* limits = wanted_.empty() ? nullptr : storage_.LimitsOf(node);
  if (limits == nullptr) return true;
  const StringMap<Storage::Attachment>* attachments = storage_.AttachmentsOf(node);
  size_t most_attached = attachments != nullptr ? attachments->size() : 0;
  for (const PodVolumes* pod : neighbours) most_attached += pod->claims.size() + pod->disks.size();
  if (SurelyFits(*limits, most_attached)) return true;

  std::vector<Disk> attached;
  attached.reserve(most_attached);
  for (const PodVolumes* pod : neighbours) AddDisks(*pod, attached);
  SortUnique(attached);
  // As in Kubernetes, a disk is shared with a pod that uses it, but not with a bare attachment.
  std::vector<Disk> added;
  std::ranges::set_difference(wanted_, attached, std::back_inserter(added));
  if (attachments != nullptr) {
    for (const auto& [name, attachment] : *attachments) {
      const VolumeFacts* volume = storage_.inventory().FindVolume(attachment.volume_name);
      if (volume != nullptr && volume->is_csi && volume->disk)
        attached.emplace_back(attachment.driver, volume->disk->handle);
    }
    SortUnique(attached);
  }
  return std::ranges::all_of(*limits, [&](const auto& limit) {
    const std::string_view driver = limit.first;
    const auto more = std::ranges::count(added, driver, &Disk::first);
    return more == 0 || std::ranges::count(attached, driver, &Disk::first) + more <= limit.second;
  });
}

void AttachLimits::AddDisks(const PodVolumes& pod, std::vector<Disk>& disks) const {
  for (const CsiDisk& disk : pod.disks) disks.emplace_back(disk.driver, disk.handle);
  for (const PodVolumes::Claim& use : pod.claims) {
    const ClaimFacts* claim = storage_.inventory().FindClaim(use.key);
    if (const auto disk = claim != nullptr ? DiskOf(*claim) : std::nullopt) disks.push_back(*disk);
  }
}

// A claim without a volume stands for the one that its provisioner will make.
std::optional<AttachLimits::Disk> AttachLimits::DiskOf(const ClaimFacts& claim) const {
  if (const VolumeFacts* volume = storage_.inventory().FindVolume(claim.volume_name)) {
    if (!volume->disk) return std::nullopt;
    return Disk(volume->disk->driver, volume->disk->handle);
  }
  const StorageClassFacts* storage_class = storage_.inventory().FindClass(claim.terms.class_name);
  if (storage_class == nullptr) return std::nullopt;
  const MigratedPlugin* plugin = FindMigratedPlugin(storage_class->provisioner);
  if (plugin == nullptr) return Disk(storage_class->provisioner, claim.object->key);
  if (!plugin->counts_against_limit) return std::nullopt;
  return Disk(plugin->driver, claim.object->key);
}

// Spares most nodes the look-up of every neighbour's claims.
bool AttachLimits::SurelyFits(const Storage::Limits& limits, size_t most_attached) const {
  return std::ranges::all_of(wanted_, [&](const Disk& disk) {
    const auto limit = limits.find(disk.first);
    return limit == limits.end() ||
           std::cmp_less_equal(most_attached + wanted_.size(), limit->second);
  });
}

}  // namespace muster
