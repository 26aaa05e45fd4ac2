#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "store/state/event.h"
#include "store/value/ip.h"

namespace muster {

// Knows which IPv4 addresses the objects of one kind hold, and finds free ones.
class AddressPool {
 public:
  // Returns the address of an encoded object, or nothing.
  using AddressOf = std::function<std::string_view(std::string_view object)>;

  explicit AddressPool(AddressOf address_of) : address_of_(std::move(address_of)) {}

  // Must get every event of the kind.
  void Observe(const Event& event);

  bool IsHeld(std::string_view address) const;

  // Goes round the range, so that a freed address rests. Leaves out its first two and its last.
  // Returns nothing if it is full. The address is held once an event shows it.
  std::optional<std::string> NextFree(Ipv4Range range);

 private:
  AddressOf address_of_;
  absl::flat_hash_map<uint32_t, int> holders_;
  absl::flat_hash_map<uint32_t, uint64_t> turns_;  // By a range's first address.
};

}  // namespace muster
