#pragma once

#include <memory>

#include "store/engine/controller.h"

namespace muster {

// Keeps the ConfigMap from which aggregated API servers learn whom to believe.
std::unique_ptr<Controller> MakeAggregationTrust(std::string_view name, std::string authority_pem);

}  // namespace muster
