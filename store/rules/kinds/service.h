#pragma once

#include "store/rules/rules.h"
#include "store/schema/proto/core_v1.pb.h"

namespace muster {

inline bool UsesNodePorts(const corev1::ServiceSpec& spec) {
  return spec.type() == "NodePort" || spec.type() == "LoadBalancer";
}

inline bool IsExternal(const corev1::ServiceSpec& spec) {
  return UsesNodePorts(spec) || (spec.type() == "ClusterIP" && !spec.external_ips().empty());
}

inline bool NeedsHealthCheckPort(const corev1::ServiceSpec& spec) {
  return spec.type() == "LoadBalancer" && spec.external_traffic_policy() == "Local";
}

// Gives the Service its cluster IP and node ports. It keeps those that it had, and may ask for
// any that are free. `old` is nullptr for a new Service.
absl::Status AllocateAddresses(corev1::Service& service, const corev1::Service* old,
                               Context& context);

}  // namespace muster
