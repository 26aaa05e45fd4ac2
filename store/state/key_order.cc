#include "store/state/key_order.h"

#include <endian.h>

#include <algorithm>

namespace muster {
namespace {

// Keys share long beginnings and lie all over the heap, so comparing them whole is slow. This sorts
// by the eight bytes at `depth`, as a number, and then each run of equals by the next eight.
void SortFrom(std::span<PlacedKey> keys, size_t depth) {
  constexpr size_t kFewKeys = 8;
  constexpr size_t kMaxDepth = 128;  // Also ends the descent for keys that differ only in zeros.
  if (keys.size() <= kFewKeys || depth == kMaxDepth) {
    std::ranges::sort(keys, {}, &PlacedKey::key);
    return;
  }
  for (PlacedKey& each : keys) {
    uint64_t bytes = 0;
    if (depth < each.key.size())
      each.key.copy(reinterpret_cast<char*>(&bytes), sizeof(bytes), depth);
    each.digits = be64toh(bytes);
  }
  if (!std::ranges::is_sorted(keys, {}, &PlacedKey::digits))
    std::ranges::sort(keys, {}, &PlacedKey::digits);
  for (auto run = keys.begin(); run != keys.end();) {
    const auto end = std::find_if(
        run, keys.end(), [&](const PlacedKey& each) { return each.digits != run->digits; });
    if (end - run > 1) SortFrom({run, end}, depth + sizeof(uint64_t));
    run = end;
  }
}

}  // namespace

std::vector<PlacedKey> KeysInOrder(std::span<const ObjectPtr> objects) {
  std::vector<PlacedKey> keys;
  keys.reserve(objects.size());
  for (const ObjectPtr& object : objects) keys.push_back({object->key, keys.size()});
  SortFrom(keys, 0);
  return keys;
}

}  // namespace muster
