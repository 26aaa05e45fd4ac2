#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "store/value/quantity.h"

namespace muster {

using Amounts = std::map<std::string, Quantity, std::less<>>;

// What a minion has where its source does not say.
struct CapacityOptions {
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
