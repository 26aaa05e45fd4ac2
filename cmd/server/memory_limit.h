#pragma once

#include <cstdint>

namespace muster {

// The machine's memory, or the limit of this process's control group if that is less.
int64_t UsableMemoryBytes();

}  // namespace muster
