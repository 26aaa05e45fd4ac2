// What the rules of pods, and of the kinds that hold a pod template, are made of.
#pragma once

#include "store/base/string_map.h"
#include "store/rules/rules.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/value/entries.h"

namespace muster {

inline constexpr std::string_view kNotReadyTaint = "node.kubernetes.io/not-ready";
inline constexpr std::string_view kUnreachableTaint = "node.kubernetes.io/unreachable";

// An init container that runs on beside the others.
inline bool IsSidecar(const corev1::Container& container) {
  return container.restart_policy() == "Always";
}

inline bool HasFinished(const corev1::Pod& pod) {
  return pod.status().phase() == "Succeeded" || pod.status().phase() == "Failed";
}

// Visits the init containers and then the others.
template <typename Visit>
void ForEachContainer(const corev1::PodSpec& spec, Visit visit) {
  for (const corev1::Container& container : spec.init_containers()) visit(container);
  for (const corev1::Container& container : spec.containers()) visit(container);
}

template <typename Visit>
void ForEachContainer(corev1::PodSpec* spec, Visit visit) {
  for (corev1::Container& container : *spec->mutable_init_containers()) visit(container);
  for (corev1::Container& container : *spec->mutable_containers()) visit(container);
}

// The two messages have the same fields.
corev1::Container AsContainer(const corev1::EphemeralContainer& ephemeral);

// defaults.cc. A template gets the first; a pod gets the second, which includes it.
void DefaultPodSpec(corev1::PodSpec& spec);
void DefaultPod(corev1::Pod& pod);

// admission.cc
absl::Status FurnishNewPod(corev1::Pod& pod, Context& context);
void FinishNewPod(corev1::Pod& pod, WallTime now);
std::string_view QosClassOf(const corev1::PodSpec& spec);

// validate_spec.cc, and the parts that it calls.
void ValidatePodSpec(const corev1::PodSpec& spec, const RuleOptions& options, const Path& at);
void ValidatePodTemplate(const corev1::PodTemplateSpec& pod_template, const RuleOptions& options,
                         const Path& at);
void ValidateContainers(const corev1::PodSpec& spec, const ViewSet& volumes,
                        const RuleOptions& options, const Path& at);
void ValidateRequirements(const corev1::ResourceRequirements& requirements, const Path& at);
void ValidatePlacement(const corev1::PodSpec& spec, const Path& at);
ViewSet ValidateVolumes(const corev1::PodSpec& spec, const Path& at);  // Returns their names.
void ValidateFieldReference(const corev1::ObjectFieldSelector& reference, Path::Choices fields,
                            const Path& at);
void ValidateRelativePath(std::string_view path, const Path& at);

// validate_update.cc
void ValidatePodUpdate(const corev1::Pod& pod, const corev1::Pod& old, std::string_view subresource,
                       const Path& at);

// subresources.cc
std::vector<Subresource> PodSubresources();

}  // namespace muster
