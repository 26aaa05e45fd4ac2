// What a pod as a whole asks of a node.
#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <string_view>

namespace muster {

namespace corev1 {
class Pod;
}

struct NamedAmount {
  std::string_view name;  // Points into the pod.
  int64_t amount = 0;     // Millicores of cpu, whole units of anything else. Saturated.
};

// Sorted by name.
using PodRequests = absl::InlinedVector<NamedAmount, 4>;

struct RequestRules {
  bool counts_pod_level = true;
  bool counts_overhead = true;
  // A container that does not mention cpu or memory counts as 100m or 200Mi.
  bool assumes_minimum = false;
};

// For each resource, the most that the pod's containers need at any one time.
PodRequests RequestsOf(const corev1::Pod& pod, RequestRules rules = {});

int64_t AmountOf(const PodRequests& requests, std::string_view name);

}  // namespace muster
