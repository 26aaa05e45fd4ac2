#pragma once

#include "apiserver/net/loop.h"
#include "apiserver/net/shares.h"
#include "apiserver/net/tls.h"
#include "apiserver/proxy/passage.h"
#include "apiserver/replica/relay.h"
#include "store/engine/store.h"

namespace muster {

// Passes requests through to kubelets and pods. Thread-safe.
class Proxy {
 public:
  // `tls` holds the certificate that kubelets are shown; without it nothing is dialled.
  // `own_port` is where the API is served. Only a replica has a `relay`.
  Proxy(Store& store, const TlsContext* tls, uint16_t own_port, Relay* relay);

  // Answers through `respond`, on `loop`, unless it returns an error.
  absl::Status Serve(const State& state, const PassageCall& call, Loop& loop, Respond& respond);

 private:
  Store& store_;
  const TlsContext* tls_;
  uint16_t own_port_;
  Relay* relay_;
  Shares connections_;
};

}  // namespace muster
