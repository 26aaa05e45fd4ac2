// The controllers that finish what admission starts.
#pragma once

#include <memory>

#include "store/engine/controller.h"

namespace muster {

// Keeps `status.hard` and `status.used` of each ResourceQuota true.
std::unique_ptr<Controller> MakeQuotaController(std::string_view name);

}  // namespace muster
