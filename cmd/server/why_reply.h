#pragma once

#include "apiserver/rest/url.h"
#include "store/engine/store.h"
#include "store/value/json.h"

namespace muster {

// Answers /muster/v1/why/NAMESPACE/POD, whose one parameter is `at`. docs/why.md has the keys.
absl::StatusOr<Json> DescribeWhy(const Store& store, const Url& url);

}  // namespace muster
