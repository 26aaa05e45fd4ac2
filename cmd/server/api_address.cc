#include "cmd/server/api_address.h"

#include <arpa/inet.h>
#include <sys/socket.h>

#include "store/base/text.h"

namespace muster {
namespace {

// Connecting a datagram socket chooses a route and sends nothing.
std::string AddressOfDefaultRoute() {
  constexpr uint32_t kUnrouted = 0xC0000201;  // 192.0.2.1, which is kept for documentation.
  const Descriptor probe(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(1), .sin_addr = {htonl(kUnrouted)}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (connect(probe.number(), generic, size) != 0 ||
      getsockname(probe.number(), generic, &size) != 0)
    return "";
  return FormatIpv4(ntohl(address.sin_addr.s_addr));
}

}  // namespace

ApiAddress FindApiAddress(const ServeOptions& options, const Listener& listener) {
  std::string ip = ParseIpv4(options.advertise_address)          ? options.advertise_address
                   : IsOneOf(listener.host(), {"0.0.0.0", "::"}) ? AddressOfDefaultRoute()
                                                                 : listener.host();
  if (!ParseIpv4(ip) || ip.starts_with("127.") || ip.starts_with("169.254.")) ip.clear();
  return {FormatIpv4(options.rules.service_range.first + 1), std::move(ip), listener.port()};
}

}  // namespace muster
