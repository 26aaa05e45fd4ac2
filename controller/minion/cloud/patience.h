#pragma once

#include <chrono>
#include <stop_token>

namespace muster {

// Bounds one listing.
struct Patience {
  using Clock = std::chrono::steady_clock;

  bool IsSpent() const { return stop.stop_requested() || Clock::now() >= deadline; }

  Clock::time_point deadline;
  int attempts = 1;  // At each request.
  std::stop_token stop;
};

}  // namespace muster
