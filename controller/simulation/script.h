// How a simulated pod behaves, as its annotations say.
#pragma once

#include <string>
#include <vector>

#include "store/metering/meter.h"

namespace muster {

inline constexpr Duration kForever = Duration::max();

struct PodScript {
  static PodScript Of(const Object& pod);

  // Whether a pod that has started may do anything but run on, ready.
  bool is_eventful() const { return run_time != kForever || ready_after > Duration(); }

  Duration ready_after{};
  Duration run_time = kForever;
  int exit_code = 0;
  Duration stop_time{};
  Consumption usage{.cpu_nanos = 1'000'000, .memory_bytes = 1 << 20};  // Of each container.
  std::vector<std::string> complaints;  // About annotations that are ignored.
};

}  // namespace muster
