#include "store/value/subnet.h"

#include <arpa/inet.h>

#include "store/base/text.h"
#include "store/value/ip.h"
#include "store/value/names.h"

namespace muster {
namespace {

int FamilyOf(const Subnet& subnet) { return subnet.version == 4 ? AF_INET : AF_INET6; }

std::array<uint8_t, 16> Masked(std::array<uint8_t, 16> bytes, int bits) {
  for (uint8_t& byte : bytes) {
    byte &= 0xFF00 >> std::clamp(bits, 0, 8);
    bits -= 8;
  }
  return bytes;
}

}  // namespace

std::optional<Subnet> Subnet::OfAddress(std::string_view ip) {
  Subnet subnet{.version = IpVersion(ip)};
  if (subnet.version == 0) return std::nullopt;
  subnet.prefix_bits = subnet.version == 4 ? 32 : 128;
  inet_pton(FamilyOf(subnet), std::string(ip).c_str(), subnet.bytes.data());
  return subnet;
}

std::optional<Subnet> Subnet::Parse(std::string_view cidr) {
  const auto [ip, length] = Cut(cidr, '/');
  std::optional<Subnet> subnet = OfAddress(ip);
  const auto bits = ParseInteger<uint8_t>(length);
  if (!subnet || !bits || *bits > subnet->prefix_bits) return std::nullopt;
  subnet->prefix_bits = *bits;
  return subnet;
}

bool Subnet::Contains(const Subnet& other) const {
  return version == other.version && prefix_bits <= other.prefix_bits &&
         Masked(bytes, prefix_bits) == Masked(other.bytes, prefix_bits);
}

bool Subnet::HasHostBits() const { return Masked(bytes, prefix_bits) != bytes; }

std::string Subnet::Address() const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(FamilyOf(*this), bytes.data(), text.data(), text.size());
}

std::string_view CheckRoutableIp(std::string_view text) {
  static const std::array kLocal = {Subnet::Parse("0.0.0.0/32"),     Subnet::Parse("127.0.0.0/8"),
                                    Subnet::Parse("169.254.0.0/16"), Subnet::Parse("224.0.0.0/24"),
                                    Subnet::Parse("::/127"),         Subnet::Parse("fe80::/10"),
                                    Subnet::Parse("ff02::/16")};
  const std::optional<Subnet> address = Subnet::OfAddress(text);
  if (!address) return CheckIp(text);
  const auto holds = [&](const std::optional<Subnet>& range) { return range->Contains(*address); };
  return std::ranges::any_of(kLocal, holds) ? "may not be unspecified, loopback or link-local" : "";
}

}  // namespace muster
