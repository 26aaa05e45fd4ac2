#pragma once

#include <vector>

#include "store/engine/upkeep.h"

namespace muster {

// Fills a new log that nobody reads yet, in large batches and with checkpoints as it goes.
class LogBuilder {
 public:
  // `log` must be empty, and outlive this object.
  explicit LogBuilder(Log& log);

  // After all that has been added.
  const State& state() const { return state_; }

  // Gives `object` the next revision, and `event` that object and its place in the object's chain.
  // With `joins_last`, it is in one transaction with the event before it.
  absl::Status Add(Event event, Object object, bool joins_last = false);

  // Writes what is still held.
  absl::Status Finish();

 private:
  absl::Status Write(bool ends_transaction);

  Log& log_;
  Upkeep upkeep_;
  State state_;
  std::vector<Event> batch_;
  size_t batch_bytes_ = 0;
};

}  // namespace muster
