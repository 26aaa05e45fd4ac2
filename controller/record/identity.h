// Which cluster a recording is of.
#pragma once

#include <string>

#include "controller/client/client.h"
#include "store/state/state.h"

namespace muster::record {

struct Identity {
  std::string url;
  std::string uid;  // Of the namespace kube-system. Empty if that may not be read.
};

// Fails with Unavailable or Unauthenticated if the server cannot be asked.
absl::StatusOr<Identity> Identify(Client& client, const std::string& url,
                                  const std::stop_token& stop = {});

// Fails with AlreadyExists unless `state` is a recording of `source`. Uids decide, since addresses
// change and are used again; where one is missing, the addresses do.
absl::Status CheckIsRecordingOf(const State& state, const Identity& source);

}  // namespace muster::record
