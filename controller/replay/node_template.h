#pragma once

#include <string_view>

#include "store/state/object.h"

namespace muster {

// A new, healthy Node like `model`: with its labels, lasting taints and capacity, and no images.
// It is younger than any real one, so it loses ties to them.
ObjectPtr NodeLike(const Object& model, std::string_view name);

}  // namespace muster
