#pragma once

#include "store/rules/rules.h"

namespace muster {

// `pods/eviction`: a deletion that the pod's PodDisruptionBudget must have room for.
Subresource EvictionSubresource();

}  // namespace muster
