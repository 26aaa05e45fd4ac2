// The columns that `kubectl get` shows for each kind.
#pragma once

#include <string_view>

#include "store/base/time.h"
#include "store/rules/catalog.h"
#include "store/value/json.h"

namespace muster {

// The `columnDefinitions` of a Table.
Json TableColumns(const Resource& resource);

// The `cells` of an encoded object's row.
Json TableCells(const Resource& resource, std::string_view object, WallTime now);

}  // namespace muster
