#pragma once

#include "store/base/string_map.h"
#include "store/base/time.h"

namespace muster {

// Tells how old a time in an object is by the time that Muster has seen pass, so that neither
// downtime nor a jump of the clock makes a deadline expire. After a restart all begin again.
class Stopwatches {
 public:
  // The watch of `key` starts when it is first asked about, and again whenever `stamp` changes.
  Duration Since(std::string_view key, WallTime stamp, Moment now) {
    const auto [watch, is_new] = started_.try_emplace(key);
    if (is_new || watch->second.wall != stamp) watch->second = {stamp, now.uptime};
    return now.uptime - watch->second.uptime;
  }

  void Forget(std::string_view key) { started_.erase(key); }

 private:
  StringMap<Moment> started_;
};

// For counts that users give, which may be too large for a Duration.
inline Duration SaturatedSeconds(int64_t seconds) {
  constexpr int64_t kCentury = int64_t{100} * 365 * 24 * 3600;
  return std::chrono::seconds(std::clamp<int64_t>(seconds, 0, kCentury));
}

}  // namespace muster
