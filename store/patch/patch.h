// The three patches that edit a document without regard to who owns what.
#pragma once

#include "store/base/status.h"
#include "store/schema/schema.h"
#include "store/value/json.h"

namespace muster {

// RFC 7386.
Json MergePatch(Json target, const Json& patch);

// RFC 6902. Fails with 400 if `patch` is no list of operations, and with 422 if one cannot be done.
absl::StatusOr<Json> JsonPatch(Json target, const Json& patch);

// Kubernetes' strategic merge patch, which merges the lists that `type` marks so.
absl::StatusOr<Json> StrategicPatch(const Type& type, Json target, const Json& patch);

}  // namespace muster
