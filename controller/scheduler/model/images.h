#pragma once

#include "controller/scheduler/model/node_state.h"

namespace muster {

// Which nodes have each container image.
class Images {
 public:
  // Either Node may be nullptr.
  void Update(const NodeState& node, const Object* before, const Object* after);

  // The image's size in bytes on each node that lists it, or nullptr if none does.
  const Tally* Find(std::string_view name) const {
    const auto at = sizes_.find(name);
    return at != sizes_.end() ? &at->second : nullptr;
  }

 private:
  StringMap<Tally> sizes_;
};

}  // namespace muster
