#pragma once

#include <optional>
#include <vector>

#include "store/state/object.h"
#include "store/value/selector.h"

namespace muster {

// The nodes from which some storage can be used. Only their labels count, as in Kubernetes.
struct StorageReach {
  bool Includes(const Object& node) const {
    const MetadataView metadata = node.metadata();
    return !terms || std::ranges::any_of(*terms, [&](const Selector& term) {
      return term.MatchesWith([&](std::string_view key) { return metadata.Label(key); });
    });
  }

  // One of them must match. Nothing stands for every node.
  std::optional<std::vector<Selector>> terms;
};

}  // namespace muster
