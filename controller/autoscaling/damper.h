#pragma once

#include <deque>

#include "store/rules/conditions.h"
#include "store/schema/proto/autoscaling_v2.pb.h"

namespace muster {

// Keeps one autoscaler from following every swing of its metrics, by what it has lately seen and
// done.
class Damper {
 public:
  struct Result {
    int64_t replicas = 0;
    Condition stability;  // AbleToScale.
    Condition limit;      // ScalingLimited.
  };

  Result Damp(const autoscalingv2::HorizontalPodAutoscalerSpec& spec, int64_t current,
              int64_t wanted, Uptime now);

  void NoteChange(int64_t by, Uptime now) { changes_.push_back({now, by}); }

 private:
  struct Entry {
    Uptime time;
    int64_t replicas;
  };

  int64_t Stabilize(const autoscalingv2::HorizontalPodAutoscalerSpec& spec, int64_t current,
                    int64_t wanted, Uptime now);
  // The farthest that the rules let it go, upwards if `direction` is 1 and downwards if -1.
  int64_t Reach(const autoscalingv2::HPAScalingRules& rules, int direction, int64_t current,
                Uptime now) const;

  std::deque<Entry> wishes_;
  std::deque<Entry> changes_;
};

}  // namespace muster
