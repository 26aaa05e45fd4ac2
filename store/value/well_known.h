// Names and numbers of Kubernetes that several parts of Muster read.
#pragma once

#include <array>
#include <string_view>

namespace muster {

inline constexpr std::string_view kZoneLabel = "topology.kubernetes.io/zone";
inline constexpr std::string_view kServiceNameLabel = "kubernetes.io/service-name";

// Where a kubelet is dialled: its port unless its Node names another, and the best address first.
inline constexpr int kKubeletPort = 10250;
inline constexpr auto kNodeAddressTypes = std::to_array<std::string_view>(
    {"InternalIP", "ExternalIP", "InternalDNS", "ExternalDNS", "Hostname"});

}  // namespace muster
