// What nodes and pods use now. It lives in memory, and never in the log.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/state/state.h"

namespace muster {

inline constexpr int64_t kNanosPerMilli = 1'000'000;

struct Consumption {
  bool operator==(const Consumption&) const = default;
  Consumption& operator+=(const Consumption& more) {
    cpu_nanos += more.cpu_nanos;
    memory_bytes += more.memory_bytes;
    return *this;
  }

  int64_t cpu_nanos = 0;     // Billionths of a core, averaged over a span.
  int64_t memory_bytes = 0;  // The working set at its end.
};

struct ReadingSpan {
  WallTime end;
  Duration length{};
};

struct NodeReading {
  ReadingSpan span;
  Consumption use;
};

struct ContainerReading {
  std::string name;
  Consumption use;
};

struct PodReading {
  ReadingSpan span;
  std::vector<ContainerReading> containers;  // Those that run; at least one.
};

// Thread-safe, and does no I/O, so a controller may read it. It returns nothing if it has no
// recent reading.
class Meter {
 public:
  virtual ~Meter() = default;

  virtual std::optional<NodeReading> ReadNode(const Object& node, const State& state,
                                              WallTime now) const = 0;
  virtual std::optional<PodReading> ReadPod(const Object& pod, WallTime now) const = 0;
};

}  // namespace muster
