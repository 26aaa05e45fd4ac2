#pragma once

#include <cstdint>

#include "store/base/text.h"
#include "store/schema/proto/util.pb.h"

namespace muster {

enum class Rounding : uint8_t { kDown, kUp };

// How many of `total` a valid share, such as 3 or "25%", stands for.
inline int64_t ShareOf(const util::IntOrString& share, int64_t total, Rounding rounding) {
  if (share.type() == 0) return share.int_val();
  const int64_t percent = ParseInteger<uint32_t>(Cut(share.str_val(), '%').first).value_or(0);
  return (percent * total + (rounding == Rounding::kUp ? 99 : 0)) / 100;
}

}  // namespace muster
