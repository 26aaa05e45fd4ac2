#include "store/log/checksum.h"

#include <isa-l/crc.h>

#include <algorithm>
#include <climits>

namespace muster {

uint32_t ExtendCrc(uint32_t crc, const char* data, size_t size) {
  // ISA-L only reads the bytes, counts them in an int, and leaves the inversions to its caller.
  auto* bytes = reinterpret_cast<unsigned char*>(const_cast<char*>(data));
  uint32_t state = ~crc;
  for (size_t done = 0; done < size; done += INT_MAX)
    state =
        crc32_iscsi(bytes + done, static_cast<int>(std::min<size_t>(size - done, INT_MAX)), state);
  return ~state;
}

}  // namespace muster
