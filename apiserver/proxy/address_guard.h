// Where the server may connect on a client's word. Clients write the addresses of nodes and pods.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace muster {

struct OwnEndpoint {
  // With the addresses that this machine's interfaces have now.
  static OwnEndpoint AtPort(uint16_t port);

  std::vector<std::string> addresses;
  uint16_t port = 0;
};

// Returns why `ip` may not be dialled, or nothing. Only a kubelet or an aggregated API server
// may be on loopback.
std::string_view ObjectionToAddress(std::string_view ip, uint16_t port, bool may_be_local,
                                    const OwnEndpoint& own);

}  // namespace muster
