#pragma once

#include <vector>

#include "controller/scheduler/decide/preemption.h"
#include "controller/scheduler/model/pod_fields.h"

namespace muster {

// Changes a fleet to see what follows, and takes the changes back when it goes.
class Draft {
 public:
  explicit Draft(Fleet& fleet) : fleet_(fleet) {}
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    for (; !undo_.empty(); undo_.pop_back()) fleet_.Observe(undo_.back());
  }

  // The fleet must not have the object for the first, and must have it for the second.
  void Put(const ObjectPtr& object) { Change(object, EventType::kAdded, EventType::kDeleted); }
  void Remove(const ObjectPtr& object) { Change(object, EventType::kDeleted, EventType::kAdded); }

  void Replace(const ObjectPtr& old, const ObjectPtr& object) {
    fleet_.Observe({.type = EventType::kModified, .object = object});
    undo_.push_back({.type = EventType::kModified, .object = old});
  }

  // The pod must be one that the fleet has as waiting.
  void Add(const Placement& placement) {
    for (const ClassifiedPod& victim : placement.victims) Remove(victim.object);
    Remove(placement.pod.object);
    Put(BoundTo(*placement.pod.object, placement.node->name()));
  }

  // Leaves the fleet as it now is.
  void Keep() { undo_.clear(); }

 private:
  void Change(const ObjectPtr& object, EventType change, EventType inverse) {
    fleet_.Observe({.type = change, .object = object});
    undo_.push_back({.type = inverse, .object = object});
  }

  Fleet& fleet_;
  std::vector<Event> undo_;
};

}  // namespace muster
