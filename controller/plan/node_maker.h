#pragma once

#include <vector>

#include "controller/plan/workloads.h"
#include "controller/scheduler/decide/draft.h"

namespace muster {

// Adds nodes of one template to a site, each with the pods that would come with it.
class NodeMaker {
 public:
  // If `model` is one of the site's nodes, its static pods are copied too.
  NodeMaker(Site& site, ObjectPtr model);

  // Numbers start at 0, and each may be used once in a draft.
  const NodeState& Open(Draft& draft, int64_t number) const;

  // The pods that a new node starts with.
  size_t daemons() const { return daemons_.size(); }

 private:
  Site& site_;
  ObjectPtr model_;
  std::vector<PlannedWorkload> daemons_;
};

}  // namespace muster
