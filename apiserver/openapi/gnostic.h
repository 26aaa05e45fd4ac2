#pragma once

#include <string>

#include "store/value/json.h"

namespace muster::openapi {

// Encodes a v2 document as gnostic's `openapi.v2.Document`, the only form that client-go asks
// for. Responses and limits on values, which it does not read, are left out.
std::string ToGnostic(const Json& document);

}  // namespace muster::openapi
