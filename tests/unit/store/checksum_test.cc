#include "store/log/checksum.h"

#include <gtest/gtest.h>

#include "store/base/random.h"

namespace muster {

// RocksDB's own, with which other builds read and write the same files.
uint32_t ExtendAsRocksDb(uint32_t crc, const char* data,
                         size_t size) asm("__real__ZN7rocksdb6crc32c6ExtendEjPKcm");

namespace {

TEST(ChecksumTest, AgreesWithRocksDb) {
  EXPECT_EQ(ExtendCrc(0, "123456789", 9), 0xE3069283);
  Random random(1);
  std::string bytes(70'000, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random.Below(256));
  for (size_t round = 0; round < 2000; ++round) {
    const auto crc = static_cast<uint32_t>(random.Below(uint64_t{1} << 32));
    const char* start = &bytes[random.Below(64)];
    const size_t size = round < 1000 ? round : random.Below(bytes.size() - 64);
    ASSERT_EQ(ExtendCrc(crc, start, size), ExtendAsRocksDb(crc, start, size)) << size;
  }
}

}  // namespace
}  // namespace muster
