// What stands behind a Service, for those that dial it.
#pragma once

#include <string_view>
#include <vector>

#include "store/schema/proto/discovery_v1.pb.h"
#include "store/state/state.h"

namespace muster {

std::vector<discoveryv1::EndpointSlice> SlicesOfService(const State& state,
                                                        std::string_view namespace_name,
                                                        std::string_view name);

// It has an address, and does not say that it is unready.
inline bool IsReady(const discoveryv1::Endpoint& endpoint) {
  return !endpoint.addresses().empty() &&
         (!endpoint.conditions().has_ready() || endpoint.conditions().ready());
}

}  // namespace muster
