#include "controller/minion/capacity.h"

#include <algorithm>

namespace muster {

CapacityOptions CapacityOptions::OverriddenBy(const MachineSize& size) const {
  using enum Quantity::Format;
  constexpr int64_t kMaxCpus = 1 << 30;
  CapacityOptions options = *this;
  if (size.cpus > 0) {
    options.cpu_millis = std::min(size.cpus, kMaxCpus) * 1000;
    options.other.erase("cpu");
  }
  if (size.memory_bytes > 0) {
    options.memory = Quantity::FromUnits(size.memory_bytes, kBinary);
    options.other.erase("memory");
  }
  if (size.disk_bytes > 0) {
    options.other["ephemeral-storage"] =
        Quantity::FromUnits(size.disk_bytes, size.disk_bytes % 1'000'000 == 0 ? kDecimal : kBinary);
  }
  if (size.gpus > 0) options.other["nvidia.com/gpu"] = Quantity::FromUnits(size.gpus, kDecimal);
  return options;
}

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
