// The controllers of the kinds that run pods. docs/controllers.md says what each does.
#pragma once

#include <memory>

#include "store/engine/controller.h"

namespace muster {

std::unique_ptr<Controller> MakeReplicaSetController(std::string_view name);
std::unique_ptr<Controller> MakeReplicationController(std::string_view name);
std::unique_ptr<Controller> MakeDeploymentController(std::string_view name);
std::unique_ptr<Controller> MakeStatefulSetController(std::string_view name);
std::unique_ptr<Controller> MakeDaemonSetController(std::string_view name);
std::unique_ptr<Controller> MakeJobController(std::string_view name);
// Lets go of the pods whose Job will no longer count them.
std::unique_ptr<Controller> MakeJobPodReleaser(std::string_view name);
std::unique_ptr<Controller> MakeFinishedJobCollector(std::string_view name);
std::unique_ptr<Controller> MakeCronJobController(std::string_view name);
std::unique_ptr<Controller> MakeDisruptionController(std::string_view name);

}  // namespace muster
