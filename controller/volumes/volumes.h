// The controllers that look after claims and volumes.
#pragma once

#include <memory>

#include "store/engine/controller.h"

namespace muster {

// Binds claims to volumes, keeps the phases of both, and hands claims to external provisioners.
std::unique_ptr<Controller> MakeVolumeBinder(std::string_view name);

// Creates the claim of each generic ephemeral volume of a pod.
std::unique_ptr<Controller> MakeEphemeralVolumeController(std::string_view name);

// Lets a deleted claim, volume or VolumeAttributesClass go once nothing uses it.
std::unique_ptr<Controller> MakeVolumeProtection(std::string_view name);

}  // namespace muster
