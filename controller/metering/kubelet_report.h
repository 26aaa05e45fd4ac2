// What a kubelet says at /metrics/resource.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "store/base/time.h"

namespace muster {

struct KubeletReport {
  struct Counters {
    std::optional<double> cpu_seconds;  // Since the start.
    std::optional<double> memory_bytes;
    WallTime at;  // When the cpu was read, by the node's clock.
    double started = 0;
  };
  using Containers = std::map<std::string, Counters>;

  // Reads Prometheus' text format, which need not be trusted. Skips the lines that it cannot use.
  static KubeletReport Parse(std::string_view text);

  Counters node;
  std::map<std::string, Containers> pods;  // By key.
};

}  // namespace muster
