#pragma once

#include <vector>

#include "store/write/request.h"

namespace muster {

// Requests that create each role and binding of default_roles.yaml.
std::vector<Request> DefaultRoles();

}  // namespace muster
