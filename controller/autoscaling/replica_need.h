// How many replicas one metric calls for.
#pragma once

#include "store/base/status.h"
#include "store/metering/meter.h"
#include "store/schema/proto/autoscaling_v2.pb.h"

namespace muster {

struct ReplicaNeed {
  int64_t replicas = 0;
  std::string source;  // Such as "cpu resource".
  autoscalingv2::MetricStatus status;
};

// Fails if the metric is not of cpu or memory, or the pods lack the readings or requests for it.
absl::StatusOr<ReplicaNeed> ReplicaNeedOf(const autoscalingv2::MetricSpec& metric, int64_t replicas,
                                          const std::vector<ObjectPtr>& pods, const Meter& meter,
                                          WallTime now);

}  // namespace muster
