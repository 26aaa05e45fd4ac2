#pragma once

#include <memory>

#include "store/engine/controller.h"

namespace muster {

// Each keeps as many pods as its objects ask for, and keeps their status.
std::unique_ptr<Controller> MakeReplicaSetController(std::string_view name);
std::unique_ptr<Controller> MakeReplicationController(std::string_view name);

}  // namespace muster
