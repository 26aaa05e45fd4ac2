// Asks the kubelets what their nodes and pods use.
#pragma once

#include <functional>
#include <stop_token>

#include "controller/metering/kubelet_meter.h"
#include "store/base/status.h"

namespace muster {

// Returns the text of a node's /metrics/resource. It is called on several threads, and must bound
// its own time and size.
using FetchReport = std::function<absl::StatusOr<std::string>(std::string_view node)>;

// Asks each kubelet that has reported and is not lost, a few at a time. Afterwards `meter` knows
// only those that answered.
void ScrapeKubelets(const State& state, const FetchReport& fetch, KubeletMeter& meter,
                    const std::stop_token& stop = {});

}  // namespace muster
