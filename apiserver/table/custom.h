// The tables of custom resources, whose definitions name the columns.
#pragma once

#include "apiserver/table/table.h"

namespace muster {

Json CustomColumns(const Resource& resource);
Json CustomCells(const Resource& resource, std::string_view object, WallTime now);

}  // namespace muster
