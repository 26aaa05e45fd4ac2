#pragma once

#include <functional>

#include "apiserver/net/loop.h"
#include "apiserver/net/tls.h"
#include "apiserver/replica/relay.h"
#include "store/engine/store.h"

namespace muster {

// Decides whether `peer` is the kubelet of `node`: the cluster's authority must have signed its
// certificate, or it must be the one seen at first contact. That one is on disk before `verdict`
// is called, then or later, on `loop`. A replica that does not lead has the leader make that
// contact.
void VetKubelet(Store& store, Relay* relay, Loop& loop, const ObjectPtr& node, const TlsPeer& peer,
                std::function<void(const absl::Status&)> verdict);

}  // namespace muster
