// `matchLabelKeys` and `mismatchLabelKeys`, by which a pod's selectors refer to its own labels.
#pragma once

#include "store/rules/path.h"
#include "store/schema/proto/core_v1.pb.h"

namespace muster {

// Writes the pod's values for those keys into each selector. It is done once, when the pod is
// made, so relabelling a pod does not change whom it seeks or avoids.
void MergeLabelKeys(corev1::Pod& pod);

void ValidateLabelKeys(const corev1::PodAffinityTerm& term, const Path& at);
void ValidateLabelKeys(const corev1::TopologySpreadConstraint& spread, const Path& at);

}  // namespace muster
