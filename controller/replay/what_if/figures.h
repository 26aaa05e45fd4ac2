#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "controller/replay/what_if/workload.h"

namespace muster {

// What can be read off a cluster at any moment. A node is in use if it has a pod other than those
// that belong to it. Utilisation is the share of all nodes' allocatable that is requested. A free
// GPU is stranded if its node is in use, and lacks the cpu or memory that the median GPU comes
// with.
enum GaugeIndex : uint8_t {
  kWaitingPods,
  kNodesUsed,
  kCpuUsed,
  kMemoryUsed,
  kGpusUsed,
  kStrandedGpus
};

inline constexpr auto kGaugeNames =
    std::to_array<std::string_view>({"waitingPods", "nodesUsed", "cpuUtilisation",
                                     "memoryUtilisation", "gpuUtilisation", "strandedGpus"});

using Readings = std::array<double, kGaugeNames.size()>;

struct Figures {
  int64_t pods = 0;
  int64_t bound = 0;
  int64_t preemptions = 0;
  std::vector<Duration> waits;  // Until each pod's first binding, sorted.
  Duration length{};
  Readings peak{};
  Readings mean{};
  std::vector<Readings> series;  // The peaks of equal parts of the length.
};

// Measures the first `length` of a timeline of these pods.
Figures Measure(const Timeline& timeline, const std::vector<Workload::Pod>& pods, Duration length);

}  // namespace muster
