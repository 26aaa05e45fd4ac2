#pragma once

#include <span>
#include <vector>

#include "controller/scheduler/storage/storage.h"

namespace muster {

// NodeVolumeLimits: a driver attaches only so many volumes to a node.
class AttachLimits {
 public:
  AttachLimits(const Storage& storage, const PodVolumes& pod);

  bool Allows(std::string_view node, std::span<const PodVolumes* const> neighbours) const;

 private:
  using Disk = std::pair<std::string_view, std::string_view>;  // A driver, and a name for it.

  // Sorted, and each once.
  std::vector<Disk> DisksOf(std::span<const PodVolumes* const> pods, bool with_portworx) const;
  std::optional<Disk> DiskOf(const ClaimFacts& claim, bool with_portworx) const;
  bool SurelyFits(const Storage::Limits& limits, size_t most_attached) const;

  const Storage& storage_;
  std::vector<Disk> wanted_;
  std::vector<Disk> wanted_without_portworx_;
};

}  // namespace muster
