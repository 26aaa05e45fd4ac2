#include "store/value/ip.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include "store/base/text.h"

namespace muster {
namespace {

bool ParseAddress(int family, std::string_view text, void* address) {
  return text.find('\0') == std::string_view::npos &&
         inet_pton(family, std::string(text).c_str(), address) == 1;
}

}  // namespace

int IpVersion(std::string_view text) {
  in6_addr address{};
  return ParseIpv4(text) ? 4 : ParseAddress(AF_INET6, text, &address) ? 6 : 0;
}

std::optional<uint32_t> ParseIpv4(std::string_view text) {
  in_addr address{};
  if (!ParseAddress(AF_INET, text, &address)) return std::nullopt;
  return ntohl(address.s_addr);
}

std::string FormatIpv4(uint32_t address) {
  return fmt::format("{}.{}.{}.{}", address >> 24, address >> 16 & 255, address >> 8 & 255,
                     address & 255);
}

std::optional<Ipv4Range> Ipv4Range::Parse(std::string_view cidr) {
  const auto [address_text, length_text] = Cut(cidr, '/');
  const auto address = ParseIpv4(address_text);
  const auto length = ParseInteger<uint8_t>(length_text);
  if (!address || !length || *length > 32) return std::nullopt;
  const uint64_t size = uint64_t{1} << (32 - *length);
  return Ipv4Range{.first = static_cast<uint32_t>(*address / size * size), .size = size};
}

}  // namespace muster
