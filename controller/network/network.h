// The controllers that tell kube-proxy and DNS where a Service's traffic goes.
#pragma once

#include <memory>
#include <string>

#include "store/engine/controller.h"

namespace muster {

// Where pods find the API.
struct ApiAddress {
  std::string cluster_ip;  // Without it, there is no `kubernetes` Service.
  std::string ip;          // Empty if no other machine can reach the server.
  int32_t port = 0;
};

std::unique_ptr<Controller> MakeEndpointsController(std::string_view name);
std::unique_ptr<Controller> MakeEndpointSliceController(std::string_view name);
// Copies into slices the Endpoints that people write for a Service without a selector.
std::unique_ptr<Controller> MakeEndpointsMirror(std::string_view name);
// Keeps the `kubernetes` Service, with its Endpoints and slice.
std::unique_ptr<Controller> MakeApiServiceKeeper(std::string_view name, ApiAddress address);

}  // namespace muster
