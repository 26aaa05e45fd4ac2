#pragma once

#include <optional>

#include "store/log/retention.h"

namespace muster {

struct UpkeepOptions {
  // Between rounds, in real time.
  Duration period = std::chrono::seconds(1);
  // A checkpoint is due when more events than this, and than there are objects, follow the last.
  Revision shortest_checkpoint_tail = 20'000;
  // The least uptime between two rewrites of the files that hold superseded Secret values.
  Duration erasure_period = std::chrono::minutes(10);
  // The uptime between two looks at the retention.
  Duration retention_period = std::chrono::minutes(1);
  // Without it, no history is dropped.
  std::optional<Retention> retention;
  // Takes the retention from the state's Settings instead, which another replica may change.
  bool obeys_settings = false;
};

// What a log needs now and then: checkpoints, forgetting and retention. A round may take long, and
// may run beside appends and reads. Not thread-safe.
class Upkeep {
 public:
  // `log` must outlive this object. `checkpoint` is its newest.
  Upkeep(Log& log, Revision checkpoint, UpkeepOptions options)
      : log_(log), options_(options), checkpoint_(checkpoint) {}

  // Does what is due. `state` is durable.
  absl::Status RunRound(const State& state, Uptime now, bool may_drop_history = true);

 private:
  Log& log_;
  const UpkeepOptions options_;
  Revision checkpoint_;
  Uptime next_erasure_{};
  Uptime next_retention_{};
};

}  // namespace muster
