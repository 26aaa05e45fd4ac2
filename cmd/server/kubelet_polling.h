#pragma once

#include <thread>

#include "apiserver/server/api_server.h"
#include "controller/metering/kubelet_meter.h"

namespace muster {

// Feeds `meter` from the kubelets, through the API's proxy, once each `period`. The arguments must
// outlive the thread, which stops at once when it is destroyed.
std::jthread PollKubelets(const Store& store, ApiServer& api, KubeletMeter& meter, Duration period);

}  // namespace muster
