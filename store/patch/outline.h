#pragma once

#include <string_view>

#include "store/base/appender.h"
#include "store/schema/schema.h"

namespace muster {

// Adds `object` without the values that cannot affect which fields it has: all but the keys of its
// maps and lists. So objects of one type and outline give their creators the same `managedFields`.
void AddOutline(Appender& out, const Type& type, std::string_view object);

}  // namespace muster
