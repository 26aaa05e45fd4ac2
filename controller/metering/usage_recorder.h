#pragma once

#include <memory>

#include "store/engine/controller.h"
#include "store/metering/meter.h"

namespace muster {

inline constexpr size_t kMostSummaries = 1000;
inline constexpr size_t kMostSummariesOfRepository = 50;

// Samples every running container once a minute, and keeps the summaries from which admission sets
// initial resources.
std::unique_ptr<Controller> MakeUsageRecorder(std::string_view name,
                                              std::shared_ptr<const Meter> meter);

}  // namespace muster
