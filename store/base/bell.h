#pragma once

#include <condition_variable>
#include <mutex>
#include <utility>

#include "store/base/time.h"

namespace muster {

// Wakes one thread. A ring is not lost if that thread is busy. Thread-safe.
class Bell {
 public:
  void Ring() {
    const std::scoped_lock lock(mutex_);
    has_rung_ = true;
    rings_.notify_one();
  }

  void Await(const std::stop_token& stop, Duration longest) {
    std::unique_lock lock(mutex_);
    rings_.wait_for(lock, stop, longest, [&] { return has_rung_; });
    has_rung_ = false;
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any rings_;
  bool has_rung_ = false;
};

}  // namespace muster
