// Amounts in thousandths and with room to spare, so that a sum is exact and rounded only once.
#pragma once

#include <absl/numeric/int128.h>

#include <algorithm>
#include <limits>

#include "store/schema/proto/util.pb.h"
#include "store/value/quantity.h"

namespace muster {

using Millis = absl::int128;

inline int64_t Saturated(absl::int128 number) {
  return static_cast<int64_t>(std::min<absl::int128>(number, std::numeric_limits<int64_t>::max()));
}

inline Millis MillisOf(const util::Quantity& quantity) {
  const Quantity amount = Quantity::Of(quantity.text());
  const int64_t millis = amount.Millis();
  return millis < std::numeric_limits<int64_t>::max() ? millis : Millis(amount.Units()) * 1000;
}

inline Quantity FromMillis(Millis millis, Quantity::Format format = Quantity::Format::kDecimal) {
  return millis % 1000 != 0 && Saturated(millis) == millis
             ? Quantity::FromMillis(Saturated(millis))
             : Quantity::FromUnits(Saturated((millis + 999) / 1000), format);
}

}  // namespace muster
