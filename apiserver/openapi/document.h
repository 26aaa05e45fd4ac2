#pragma once

#include <span>

#include "apiserver/openapi/definitions.h"

namespace muster::openapi {

// Such as "/api/v1" or "/apis/apps/v1".
std::string RootOf(const Resource& resource);

// The paths, operations and schemas of `resources`.
Json Document(Dialect dialect, std::span<const ResourcePtr> resources);

}  // namespace muster::openapi
