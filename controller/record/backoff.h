#pragma once

#include <stop_token>

#include "store/base/bell.h"
#include "store/base/random.h"
#include "store/base/time.h"

namespace muster::record {

// Returns early if `stop` is requested.
inline void Sleep(Duration time, const std::stop_token& stop) { Bell().Await(stop, time); }

// Waits twice as long after each failure in a row, and by chance up to half as long again, so that
// a server that comes back is not met by every watch at once.
class Backoff {
 public:
  void Wait(const std::stop_token& stop) {
    constexpr Duration kFirst = std::chrono::milliseconds(150);
    constexpr int kMostDoublings = 7;
    const Duration time = kFirst * (1 << std::min(failures_++, kMostDoublings));
    Sleep(time + Duration(random_.Below(time.count() / 2)), stop);
  }
  void Reset() { failures_ = 0; }
  int failures() const { return failures_; }

 private:
  Random random_;
  int failures_ = 0;
};

}  // namespace muster::record
