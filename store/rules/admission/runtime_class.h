#pragma once

#include "store/rules/rules.h"
#include "store/schema/proto/core_v1.pb.h"

namespace muster {

// Gives a new pod the overhead, node selector and tolerations of its RuntimeClass.
absl::Status AdmitRuntimeClass(corev1::Pod& pod, Context& context);

}  // namespace muster
