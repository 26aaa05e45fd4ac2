// The Pod Security Standards, as the labels of a namespace ask for them.
#pragma once

#include "store/rules/rules.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/value/entries.h"

namespace muster {

// Refuses a pod below the `enforce` level, and warns of one below the `warn` level.
absl::Status CheckPodSecurity(const corev1::Pod& pod, const corev1::Pod* old, Context& context);

// A template is never refused, only its pods are.
void WarnOfPodSecurity(std::string_view namespace_name, const corev1::PodTemplateSpec& pod_template,
                       Context& context);

// Passes over a label that `old` has too.
void ValidatePodSecurityLabels(const Labels& labels, const Labels& old, const Path& at);

}  // namespace muster
