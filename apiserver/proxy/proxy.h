#pragma once

#include "apiserver/net/loop.h"
#include "apiserver/net/shares.h"
#include "apiserver/net/tls.h"
#include "apiserver/proxy/exchange.h"
#include "apiserver/replica/relay.h"
#include "store/engine/store.h"

namespace muster {

// The certificates that other servers are shown. Without them nothing is dialled.
struct ProxyTls {
  const TlsContext* for_kubelets = nullptr;
  const TlsContext* for_extensions = nullptr;
};

// Passes requests through to kubelets, pods and aggregated API servers. Thread-safe.
class Proxy {
 public:
  // `own_port` is where the API is served. Only a replica has a `relay`.
  Proxy(Store& store, ProxyTls tls, uint16_t own_port, Relay* relay);

  // These answer through `respond`, on `loop`, unless they return an error.
  absl::Status Serve(const State& state, PassageCall call, Loop& loop, Respond& respond);
  absl::Status Serve(ExchangeOptions delegated, const User& user, Loop& loop, Respond& respond);

 private:
  absl::Status Connect(const State& state, const PassageCall& call, Loop& loop, Respond& respond);
  absl::StatusOr<std::shared_ptr<void>> TakeConnection(const User& user);

  Store& store_;
  ProxyTls tls_;
  uint16_t own_port_;
  Relay* relay_;
  Shares connections_;
};

}  // namespace muster
