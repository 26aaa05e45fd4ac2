// The writes that carry a decision out.
#pragma once

#include <optional>
#include <vector>

#include "controller/scheduler/decide/decider.h"
#include "store/engine/controller.h"

namespace muster {

// They are one transaction, and there are none if the decision is already in force.
// A preemption starts with its nominations, so that the state before them is what it was made on.
std::vector<Request> WritesFor(const Decision& decision, const ClassifiedPod& pod, WallTime now);

// The Events that tell of those writes.
void RecordEvents(const Decision& decision, Cluster& cluster);

// Says in the pod's status why it waits, unless that says so already.
std::optional<Request> ReportFor(const Object& pod, std::string_view why, WallTime now);
void RecordFailure(const ClassifiedPod& pod, std::string_view why, Cluster& cluster);

}  // namespace muster
