#pragma once

#include <cstdint>

namespace muster {

// A disk with less free space counts as full. This is room for the memtables to be flushed, and
// for deletions and compaction.
inline constexpr uint64_t kReservedDiskBytes = uint64_t{192} << 20;

}  // namespace muster
