// What happened to pods and nodes, in a log or in a replay of it. Both are measured alike.
#pragma once

#include <string_view>
#include <vector>

#include "store/base/string_map.h"
#include "store/base/time.h"
#include "store/state/event.h"

namespace muster {

struct GaugedAmounts {
  double cpu_millis = 0;
  double memory_bytes = 0;
  double gpus = 0;
};

// The position of a pod in its Workload.
using PodNumber = uint32_t;

// Times count from the start of the workload, and must not fall.
class Timeline {
 public:
  struct Step {
    enum class Kind : uint8_t {
      kWaits,      // The pod arrives, or has lost its node.
      kBound,      // It may also arrive bound.
      kLeaves,     // Whether it was bound or waiting.
      kPreempted,  // It leaves later.
      kNodeIs,
      kNodeGoes,
    };

    Duration at;
    Kind kind;
    PodNumber pod = 0;
    uint32_t node = 0;
    GaugedAmounts allocatable;
  };

  void NotePod(Duration at, Step::Kind kind, PodNumber pod, std::string_view node = "") {
    steps_.push_back({at, kind, pod, NumberOf(node)});
  }
  void NoteNode(Duration at, const Event& change);

  const std::vector<Step>& steps() const { return steps_; }
  size_t node_numbers() const { return numbers_.size(); }

 private:
  uint32_t NumberOf(std::string_view node) {
    return numbers_.try_emplace(node, numbers_.size()).first->second;
  }

  std::vector<Step> steps_;
  StringMap<uint32_t> numbers_;
};

}  // namespace muster
