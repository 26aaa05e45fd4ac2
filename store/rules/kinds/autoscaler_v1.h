// Version 1 of the HorizontalPodAutoscaler, as a view of version 2. What it has no fields for
// travels in annotations, so that a client of version 1 can write an object back without loss.
#pragma once

#include "store/schema/proto/autoscaling_v1.pb.h"
#include "store/schema/proto/autoscaling_v2.pb.h"

namespace muster {

autoscalingv1::HorizontalPodAutoscaler AutoscalerAsV1(
    const autoscalingv2::HorizontalPodAutoscaler& v2);

// An annotation that cannot be read is dropped.
autoscalingv2::HorizontalPodAutoscaler AutoscalerAsV2(
    const autoscalingv1::HorizontalPodAutoscaler& v1);

void DropV1Annotations(metav1::ObjectMeta& metadata);

// Returns a target for the pods' average use of the cpu that they request.
autoscalingv2::MetricSpec CpuTarget(int32_t percent);

}  // namespace muster
