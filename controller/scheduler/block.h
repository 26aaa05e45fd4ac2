// Sixty-four nodes in columns, and the scoring of a pod on all of them at once.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "controller/scheduler/pod_class.h"

namespace muster {

inline constexpr size_t kLanes = 64;

template <typename T>
struct alignas(64) Lanes : std::array<T, kLanes> {};

struct Block {
  // Scores are computed in doubles, which is exact for allocatable amounts below 2^46 (70 TB).
  struct Usage {
    Lanes<double> allocatable{};
    Lanes<double> requested{};
    Lanes<double> assumed{};
  };

  Usage cpu;
  Usage memory;
  Lanes<int32_t> emptiness{};        // Falls as the node's pods grow in number.
  std::vector<Lanes<int64_t>> room;  // For each resource that has a column.
};

struct ColumnNeed {
  size_t column;
  int64_t amount;
};

// A node's merit is its score, and then its emptiness. A node that cannot take the pod has none.
struct LaneMerit {
  int32_t merit = 0;
  size_t lane = 0;
};

int32_t EmptinessOf(int64_t pods);

// Returns the first of the best lanes among those that are `eligible` and have the `needs`.
// The score is Kubernetes' LeastAllocated plus its BalancedAllocation.
LaneMerit BestLane(const Block& block, const Lanes<uint8_t>& eligible,
                   std::span<const ColumnNeed> needs, const PodClass& pod);

}  // namespace muster
