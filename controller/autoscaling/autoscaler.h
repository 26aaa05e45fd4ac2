#pragma once

#include <memory>

#include "store/engine/controller.h"
#include "store/metering/meter.h"

namespace muster {

// Sizes the targets of HorizontalPodAutoscalers by what `meter` reads.
std::unique_ptr<Controller> MakeAutoscaler(std::string_view name,
                                           std::shared_ptr<const Meter> meter);

}  // namespace muster
