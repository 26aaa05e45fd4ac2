#include "apiserver/proxy/address_guard.h"

#include <ifaddrs.h>
#include <netdb.h>

#include <array>

#include "store/base/text.h"
#include "store/value/subnet.h"

namespace muster {
namespace {

bool IsIn(const Subnet& address, std::initializer_list<std::string_view> ranges) {
  return std::ranges::any_of(
      ranges, [&](std::string_view range) { return Subnet::Parse(range)->Contains(address); });
}

// An IPv6 address that only spells an IPv4 one is judged as that.
Subnet Unwrapped(const Subnet& address) {
  if (!IsIn(address, {"::ffff:0:0/96", "64:ff9b::/96"})) return address;
  Subnet inner{.version = 4, .prefix_bits = 32};
  std::copy_n(address.bytes.end() - 4, 4, inner.bytes.begin());
  return inner;
}

}  // namespace

OwnEndpoint OwnEndpoint::AtPort(uint16_t port) {
  OwnEndpoint own{.port = port};
  ifaddrs* interfaces = nullptr;
  if (getifaddrs(&interfaces) != 0) return own;
  for (const ifaddrs* each = interfaces; each != nullptr; each = each->ifa_next) {
    if (each->ifa_addr == nullptr) continue;
    const socklen_t size =
        each->ifa_addr->sa_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
    std::array<char, NI_MAXHOST> text{};
    if (getnameinfo(each->ifa_addr, size, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST) ==
        0)
      own.addresses.emplace_back(text.data());
  }
  freeifaddrs(interfaces);
  return own;
}

std::string_view ObjectionToAddress(std::string_view ip, uint16_t port, bool may_be_local,
                                    const OwnEndpoint& own) {
  const std::optional<Subnet> given = Subnet::OfAddress(Cut(ip, '%').first);
  if (!given) return "it is no IP address";
  const Subnet address = Unwrapped(*given);
  if (IsIn(address, {"169.254.0.0/16", "fe80::/10"})) return "it is link-local";
  if (IsIn(address, {"fd00:ec2::/32", "fd20:ce::254/128", "100.100.100.200/32"}))
    return "it is a cloud's metadata service";
  const bool is_loopback = IsIn(address, {"127.0.0.0/8", "::1/128"});
  if (!is_loopback &&
      IsIn(address, {"0.0.0.0/8", "224.0.0.0/4", "255.255.255.255/32", "::/96", "ff00::/8"}))
    return "it names no single host";
  if (port == own.port && (is_loopback || Contains(own.addresses, address.Address())))
    return "it is the API server itself";
  return is_loopback && !may_be_local ? "it is on loopback" : "";
}

}  // namespace muster
