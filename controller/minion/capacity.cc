#include "controller/minion/capacity.h"

#include <algorithm>

namespace muster {

Amounts CapacityOptions::Capacity() const {
  const Quantity cpu = Quantity::FromMillis(cpu_millis);
  const int64_t pods =
      pods_per_core > 0 ? std::min(max_pods, pods_per_core * cpu.Units()) : max_pods;
  Amounts capacity = other;
  capacity.insert({{"cpu", cpu},
                   {"memory", memory},
                   {"pods", Quantity::FromUnits(pods, Quantity::Format::kDecimal)}});
  return capacity;
}

Amounts CapacityOptions::Allocatable() const {
  Amounts allocatable = Capacity();
  for (auto& [name, amount] : allocatable) {
    const auto taken = reserved.find(name);
    if (taken == reserved.end()) continue;
    amount =
        name == "cpu"
            ? Quantity::FromMillis(std::max<int64_t>(amount.Millis() - taken->second.Millis(), 0))
            : Quantity::FromUnits(std::max<int64_t>(amount.Units() - taken->second.Units(), 0),
                                  amount.format());
  }
  return allocatable;
}

}  // namespace muster
