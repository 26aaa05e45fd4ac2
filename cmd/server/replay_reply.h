#pragma once

#include "store/engine/store.h"
#include "store/value/json.h"

namespace muster {

// Answers /muster/v1/replay-check.
absl::StatusOr<Json> DescribeCheck(const Store& store);

// Answers /muster/v1/replay, whose body holds the flags of `muster replay`. docs/replay.md has the
// keys of both.
absl::StatusOr<Json> DescribeWhatIf(const Store& store, std::string_view body);

}  // namespace muster
