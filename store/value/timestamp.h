// Between WallTime and the API's Time and MicroTime messages.
#pragma once

#include <type_traits>

#include "store/base/time.h"
#include "store/schema/proto/meta_v1.pb.h"

namespace muster {

inline void SetTime(metav1::Time* target, WallTime time) {
  target->set_seconds(std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count());
}

inline void SetTime(metav1::MicroTime* target, WallTime time) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
  target->set_seconds(seconds.time_since_epoch().count());
  target->set_nanos(static_cast<int32_t>(std::chrono::nanoseconds(time - seconds).count()));
}

// To the second. An unset time is the start of 1970.
template <typename Time>
WallTime TimeOf(const Time& time) {
  return WallTime(std::chrono::seconds(time.seconds()));
}

}  // namespace muster
