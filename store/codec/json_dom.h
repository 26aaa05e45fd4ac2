// The codecs' private door to simdjson, whose header is too costly to spread.
#pragma once

#include <simdjson.h>

#include <string_view>

#include "store/base/status.h"
#include "store/value/json.h"

namespace muster {

// The result is valid until this thread's next call.
absl::StatusOr<simdjson::dom::element> ParseDom(std::string_view text);

Json TreeOf(simdjson::dom::element element);

}  // namespace muster
