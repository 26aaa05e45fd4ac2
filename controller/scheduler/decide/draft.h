#pragma once

#include <vector>

#include "controller/scheduler/decide/preemption.h"
#include "controller/scheduler/model/pod_fields.h"

namespace muster {

// Carries placements out on a fleet, to see what follows, and takes them back when it goes.
class Draft {
 public:
  explicit Draft(Fleet& fleet) : fleet_(fleet) {}
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    for (; !undo_.empty(); undo_.pop_back()) fleet_.Observe(undo_.back());
  }

  void Add(const Placement& placement) {
    for (const ClassifiedPod& victim : placement.victims) Remove(victim.object);
    Remove(placement.pod.object);
    const ObjectPtr bound = BoundTo(*placement.pod.object, placement.node->name());
    fleet_.Observe({.type = EventType::kAdded, .object = bound});
    undo_.push_back({.type = EventType::kDeleted, .object = bound});
  }

  void Remove(const ObjectPtr& pod) {
    fleet_.Observe({.type = EventType::kDeleted, .object = pod});
    undo_.push_back({.type = EventType::kAdded, .object = pod});
  }

 private:
  Fleet& fleet_;
  std::vector<Event> undo_;
};

}  // namespace muster
