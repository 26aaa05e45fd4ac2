#pragma once

#include <optional>

#include "controller/scheduler/queue.h"
#include "store/engine/controller.h"

namespace muster {

// Goes through the parked lines after changes, and finds those that a change could help. It does
// so in slices and takes a bounded share of the time, so that a long backlog delays no other pod.
class Sweep {
 public:
  void Note(const Relief& relief);

  Uptime NextStep() const;

  // Calls `reconsider` on the lines of one slice. That returns the Decider's effort.
  void Step(const PodQueue& queue, const Fleet& fleet, Uptime now,
            absl::FunctionRef<int64_t(const PodQueue::Line&)> reconsider);

 private:
  struct Changes {
    StringSet nodes;
    bool neighbours = false;
    bool storage = false;
    bool everything = false;
  };

  std::optional<Changes> pending_;
  std::optional<Changes> active_;
  PodQueue::Position position_;
  Uptime rests_until_ = Controller::kNow;
};

}  // namespace muster
