// Where a request that passes through goes, as the state has it.
#pragma once

#include <string>

#include "apiserver/proxy/passage.h"

namespace muster {

struct Destination {
  std::string Authority() const;  // HOST:PORT

  std::string host;  // An IP address or a DNS name.
  uint16_t port = 0;
  bool uses_tls = false;
  ObjectPtr kubelet_of;  // The Node, if it is a kubelet. Nothing else is shown credentials.
  std::string target;    // The path and the query.
};

// Fails with the API's errors, and always on a simulated cluster or a recording.
absl::StatusOr<Destination> Locate(const State& state, const PassageCall& call);

}  // namespace muster
