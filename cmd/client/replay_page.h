#pragma once

#include <string>

#include "store/value/json.h"

namespace muster {

// The reply of /muster/v1/replay as one HTML page, which has no script and loads nothing.
std::string PageOf(const Json& report);

}  // namespace muster
