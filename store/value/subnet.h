// Addresses and ranges of either IP version.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace muster {

struct Subnet {
  // Reads "10.1.0.0/16" or "fd00::/8".
  static std::optional<Subnet> Parse(std::string_view cidr);
  // The range that holds just `ip`.
  static std::optional<Subnet> OfAddress(std::string_view ip);

  bool Contains(const Subnet& other) const;
  bool HasHostBits() const;
  std::string Address() const;  // In its canonical spelling.

  std::array<uint8_t, 16> bytes{};
  int version = 4;
  int prefix_bits = 0;
};

// A NameCheck for an address that means the same on every host: not unspecified, loopback or
// link-local.
std::string_view CheckRoutableIp(std::string_view text);

}  // namespace muster
