// Where a request that passes through goes, as the state has it.
#pragma once

#include <optional>
#include <string>

#include "apiserver/proxy/passage.h"

namespace muster {

// Who an aggregated API server must prove to be.
struct ExpectedServer {
  std::string name;
  std::string authority_pem;  // If empty, the system's authorities count.
  bool is_verified = true;
};

struct Destination {
  std::string Authority() const;  // HOST:PORT
  // Only these are shown a certificate, and may be on loopback.
  bool is_part_of_cluster() const { return kubelet_of != nullptr || extension; }

  std::string host;  // An IP address or a DNS name.
  uint16_t port = 0;
  bool uses_tls = false;
  ObjectPtr kubelet_of;  // The Node, if it is a kubelet.
  std::string target;    // The path and the query.
  std::optional<ExpectedServer> extension;
};

// Fails with the API's errors, and always on a simulated cluster or a recording.
absl::StatusOr<Destination> Locate(const State& state, const PassageCall& call);

}  // namespace muster
