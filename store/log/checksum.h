#pragma once

#include <cstddef>
#include <cstdint>

namespace muster {

// The CRC-32C of some bytes, whose own is `crc`, followed by `data`. Debian builds RocksDB without
// the processor's instruction for it, which would cost a fifth of the log's time. So the linker
// gives RocksDB this one, by the name below.
uint32_t ExtendCrc(uint32_t crc, const char* data,
                   size_t size) asm("__wrap__ZN7rocksdb6crc32c6ExtendEjPKcm");

}  // namespace muster
