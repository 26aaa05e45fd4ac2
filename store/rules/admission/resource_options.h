// The flags of the admissions that set a pod's resources, and their way into the log.
#pragma once

#include <optional>

#include "store/base/status.h"
#include "store/state/state.h"

namespace muster {

struct Request;

// Percentages. The step of one that is 0 is skipped.
struct OverrideRatios {
  bool operator==(const OverrideRatios&) const = default;

  // Reads "memoryRequestToLimitPercent=50,cpuRequestToLimitPercent=25".
  static absl::StatusOr<OverrideRatios> Parse(std::string_view list);

  int memory_request_to_limit = 0;
  int limit_cpu_to_memory = 0;
  int cpu_request_to_limit = 0;
  int cpu_request_to_request = 0;
};

struct ResourceOptions {
  bool sets_initial = false;
  int initial_percentile = 90;
  bool initial_within_namespace = false;
  OverrideRatios ratios;
};

// Of the object that holds them, while either admission is on.
Key ResourceOptionsKey();

// Returns the write that puts `options` in force, unless they are off and have been.
std::optional<Request> RequestToSettle(const ResourceOptions& options, const State& state);

}  // namespace muster
