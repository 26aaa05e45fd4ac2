#pragma once

#include <algorithm>
#include <string_view>

namespace muster {

// Finding a field hops through an object's bytes, and would wait for memory at each hop.
// A function that only prefetches must be inlined, or GCC drops its calls as having no effect.
[[gnu::always_inline]] inline void Prefetch(std::string_view bytes) {
  constexpr size_t kLine = 64;
  constexpr size_t kMostBytes = 2048;
  for (size_t at = 0; at < std::min(bytes.size(), kMostBytes); at += kLine)
    __builtin_prefetch(&bytes[at]);
}

}  // namespace muster
