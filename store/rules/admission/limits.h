// What the LimitRanges of a namespace do to its pods and claims.
#pragma once

#include "store/rules/rules.h"
#include "store/schema/proto/core_v1.pb.h"

namespace muster {

void DefaultFromLimitRanges(corev1::Pod& pod, Context& context);

// The pod must have been through DefaultFromLimitRanges with the same context.
absl::Status CheckLimitRanges(const corev1::Pod& pod, const Context& context);

absl::Status CheckLimitRanges(const corev1::PersistentVolumeClaim& claim, Context& context);

}  // namespace muster
