#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace muster {

// Returns 4 or 6, or 0 if `text` is no IP address.
int IpVersion(std::string_view text);

std::optional<uint32_t> ParseIpv4(std::string_view text);
std::string FormatIpv4(uint32_t address);

struct Ipv4Range {
  // Reads "10.96.0.0/16".
  static std::optional<Ipv4Range> Parse(std::string_view cidr);

  uint32_t first = 0;
  uint64_t size = 0;
};

}  // namespace muster
