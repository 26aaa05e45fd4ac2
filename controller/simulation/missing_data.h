// The Secrets and ConfigMaps without which a kubelet would not start a pod.
#pragma once

#include <optional>
#include <string>

#include "store/schema/proto/core_v1.pb.h"
#include "store/state/state.h"

namespace muster {

struct MissingData {
  std::string key;  // Of the object that is missing, or that lacks an entry.
  std::string problem;
  std::string volume;  // Empty if it is a container's environment that needs it.
};

// Returns the first, in the order in which a kubelet would find them.
std::optional<MissingData> FindMissingData(const corev1::Pod& pod, const State& state);

}  // namespace muster
