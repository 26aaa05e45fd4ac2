// The resources of metrics.k8s.io. They can be got and listed, and no state holds their objects.
#pragma once

#include <span>

#include "store/rules/catalog.h"

namespace muster {

std::span<const Resource> MeteredResources();

// Returns nullptr if there is no such resource.
ResourcePtr FindMetered(std::string_view api_version, std::string_view plural);

bool IsMetered(const Resource& resource);

}  // namespace muster
