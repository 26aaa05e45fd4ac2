#include "controller/simulation/address_pool.h"

namespace muster {

void AddressPool::Observe(const Event& event) {
  const std::string_view before = event.before != nullptr ? address_of_(event.before->bytes) : "";
  const std::string_view after = event.after() != nullptr ? address_of_(event.object->bytes) : "";
  if (before == after) return;
  if (const auto freed = ParseIpv4(before); freed && --holders_[*freed] <= 0)
    holders_.erase(*freed);
  if (const auto taken = ParseIpv4(after)) ++holders_[*taken];
}

bool AddressPool::IsHeld(std::string_view address) const {
  const std::optional<uint32_t> number = ParseIpv4(address);
  return number && holders_.contains(*number);
}

std::optional<std::string> AddressPool::NextFree(Ipv4Range range) {
  const uint64_t usable = range.size > 3 ? range.size - 3 : 0;
  uint64_t& turn = turns_[range.first];
  for (uint64_t tried = 0; tried < usable; ++tried) {
    const auto address = static_cast<uint32_t>(range.first + 2 + turn++ % usable);
    if (!holders_.contains(address)) return FormatIpv4(address);
  }
  return std::nullopt;
}

}  // namespace muster
