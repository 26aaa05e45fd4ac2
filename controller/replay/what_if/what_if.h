#pragma once

#include <optional>
#include <string>
#include <vector>

#include "controller/replay/what_if/figures.h"
#include "store/value/selector.h"

namespace muster {

inline constexpr int64_t kMaxAddedNodes = 1'000'000;

struct WhatIf {
  std::optional<std::string> policy;  // As the log keeps one.
  double arrival_scale = 1;
  int64_t added_nodes = 0;
  // They are like this Node, or else the logged one of this name, or else the commonest.
  ObjectPtr node_template;
  std::string like_node;
  std::vector<std::string> removed_nodes;
  std::optional<Selector> removed_labels;
  bool reschedules = false;
};

struct Comparison {
  Figures logged;
  Figures replayed;
  std::vector<std::string> changes;  // Sentences, as are the next.
  std::vector<std::string> assumptions;
};

// Fails with InvalidArgument if `what_if` is out of range, or names a node that the log lacks.
absl::StatusOr<Comparison> Compare(const Workload& workload, const WhatIf& what_if);

}  // namespace muster
