#pragma once

#include <string_view>

#include "store/base/status.h"
#include "store/state/object.h"
#include "store/value/json.h"

namespace muster {

// Reads a manifest of a Node, which needs only resources. Without `pods` it takes the usual 110.
absl::StatusOr<ObjectPtr> ReadNodeTemplate(const Json& manifest);

// Later than any real object was made.
inline constexpr int64_t kLastSecondOfYear9999 = 253'402'300'799;

// A new, healthy Node like `model`: with its labels, lasting taints and capacity, and no images.
// It is younger than any real one, so it loses ties to them.
ObjectPtr NodeLike(const Object& model, std::string_view name);

}  // namespace muster
