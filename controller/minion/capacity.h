#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "store/value/quantity.h"

namespace muster {

using Amounts = std::map<std::string, Quantity, std::less<>>;

// What a source says that a minion has. Zero is "unknown" or "none".
struct MachineSize {
  auto operator<=>(const MachineSize&) const = default;

  int64_t cpus = 0;
  int64_t memory_bytes = 0;
  int64_t disk_bytes = 0;
  int64_t gpus = 0;
};

// What a minion has where its source does not say.
struct CapacityOptions {
  CapacityOptions OverriddenBy(const MachineSize& size) const;

  Amounts Capacity() const;
  // The capacity less what is reserved, and never below zero.
  Amounts Allocatable() const;

  int64_t cpu_millis = 1000;
  Quantity memory = Quantity::Of("3Gi");
  Amounts other;
  int64_t max_pods = 110;
  int64_t pods_per_core = 0;  // If above zero, it can lower `max_pods`.
  Amounts reserved;
};

}  // namespace muster
