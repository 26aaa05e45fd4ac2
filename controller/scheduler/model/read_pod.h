// Reads the parts of a PodClass from a pod.
#pragma once

#include "controller/scheduler/model/pod_class.h"

namespace muster {

namespace corev1 {
class Pod;
}

// These leave ids, and the parts that are shared, for the caller to fill in.
Constraints ReadConstraints(const corev1::Pod& pod);
Demand ReadDemand(const corev1::Pod& pod);
Relations ReadRelations(const corev1::Pod& pod);
PodClass ReadClass(const corev1::Pod& pod);

}  // namespace muster
