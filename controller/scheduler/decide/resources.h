// NodeResourcesFit and NodeResourcesBalancedAllocation, on a block of nodes at a time.
#pragma once

#include "controller/scheduler/decide/query.h"
#include "controller/scheduler/decide/vectors.h"

namespace muster {

template <typename T>
using Lanes = std::array<T, kBlockSlots>;

struct ResourceScoring {
  struct Part {
    const ResourceColumn* column = nullptr;
    double amount = 0;  // Which the pod adds.
    int32_t weight = 1;
  };

  explicit ResourceScoring(const Query& query);

  const Query& query;
  absl::InlinedVector<Part, 4> fit;
  absl::InlinedVector<Part, 4> balance;
  // 0 for a plugin that is skipped.
  int32_t fit_weight;
  int32_t balance_weight;
};

// Rejects the nodes that lack one of the needs that have a column, and adds the two weighted
// scores for the rest. `totals` is the block that starts at the slot `first`.
void ScoreResources(const ResourceScoring& scoring, size_t first, Totals totals);

}  // namespace muster
