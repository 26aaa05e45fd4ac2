#pragma once

#include "apiserver/net/listener.h"
#include "cmd/server/options.h"
#include "controller/network/network.h"

namespace muster {

// The address is `--advertise-address` if that is one, else the one that the server listens on, or
// if that is all of them, the one that the default route leaves from. Loopback will not do.
ApiAddress FindApiAddress(const ServeOptions& options, const Listener& listener);

}  // namespace muster
