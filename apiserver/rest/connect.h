#pragma once

#include "apiserver/proxy/passage.h"
#include "store/write/request.h"

namespace muster {

// What webhooks and policies are asked before a connection is made to a kubelet or a pod.
Request ConnectRequest(const PassageCall& call);

}  // namespace muster
