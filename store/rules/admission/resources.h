// The admissions that set the requests and limits of a new pod, where a flag has switched them on.
#pragma once

#include "store/rules/context.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/schema/proto/resource_admission.pb.h"

namespace muster {

// Gives a container that has neither request nor limit for cpu or memory a request, from what its
// image has used.
void SetInitialResources(corev1::Pod& pod, const internal::ResourceAdmission& settings,
                         Context& context);

// In a namespace that asks for it, derives requests and the cpu limit from the other amounts.
void OverrideResources(corev1::Pod& pod, const internal::ResourceAdmission& settings,
                       Context& context);

}  // namespace muster
