#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "store/state/object.h"

namespace muster {

struct PlacedKey {
  std::string_view key;
  size_t place = 0;     // Of its object.
  uint64_t digits = 0;  // Scratch space for the sort.
};

// Returns the keys of `objects`, sorted.
std::vector<PlacedKey> KeysInOrder(std::span<const ObjectPtr> objects);

}  // namespace muster
