#include "store/base/text.h"
#include "store/codec/protobuf.h"
#include "store/rules/pod/pod.h"
#include "store/rules/resource_list.h"

namespace muster {
namespace {

// A toleration may change how long it lasts, and nothing else.
std::string IdentityOf(corev1::Toleration toleration) {
  toleration.clear_toleration_seconds();
  return toleration.SerializeAsString();
}

void ValidateTolerationsGrow(const corev1::PodSpec& spec, const corev1::PodSpec& old,
                             const Path& at) {
  StringSet kept;
  for (const auto& toleration : spec.tolerations()) kept.insert(IdentityOf(toleration));
  if (!std::ranges::all_of(old.tolerations(),
                           [&](const auto& each) { return kept.contains(IdentityOf(each)); })) {
    at.Forbidden("existing toleration can not be modified except its tolerationSeconds");
  }
}

void ValidateGatesShrink(const corev1::PodSpec& spec, const corev1::PodSpec& old, const Path& at) {
  ViewSet known;
  for (const auto& gate : old.scheduling_gates()) known.insert(gate.name());
  at.Each(spec.scheduling_gates(), [&](const auto& gate, const Path& here) {
    if (!known.contains(gate.name()))
      here["name"].Forbidden(
          Concat("only deletion is allowed, but found new scheduling gate ", Quoted(gate.name())));
  });
}

template <typename T>
bool StartsWith(const Repeated<T>& list, const Repeated<T>& start) {
  return list.size() >= start.size() &&
         std::equal(start.begin(), start.end(), list.begin(), Equivalent<T>);
}

// While a pod is gated, the nodes that it may go to can be narrowed.
void ValidateNarrowing(const corev1::PodSpec& spec, const corev1::PodSpec& old, const Path& at) {
  const auto is_kept = [&](const util::StringEntry& entry) {
    const std::string* value = Lookup(spec.node_selector(), entry.key());
    return value != nullptr && *value == entry.value();
  };
  if (!std::ranges::all_of(old.node_selector(), is_kept))
    at["nodeSelector"].Invalid("only additions to spec.nodeSelector are allowed");

  const auto terms_of = [](const corev1::PodSpec& of) -> const auto& {
    return of.affinity()
        .node_affinity()
        .required_during_scheduling_ignored_during_execution()
        .node_selector_terms();
  };
  const auto narrows = [](const corev1::NodeSelectorTerm& term,
                          const corev1::NodeSelectorTerm& before) {
    return StartsWith(term.match_expressions(), before.match_expressions()) &&
           StartsWith(term.match_fields(), before.match_fields());
  };
  if (!terms_of(old).empty() && !std::ranges::equal(terms_of(spec), terms_of(old), narrows)) {
    at["affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms"]
        .Invalid("only additions to each term are allowed");
  }
}

corev1::PodSpec FixedPart(corev1::PodSpec spec, bool is_gated) {
  ForEachContainer(&spec, [](corev1::Container& container) { container.clear_image(); });
  spec.clear_active_deadline_seconds();
  spec.clear_tolerations();
  spec.clear_scheduling_gates();
  if (is_gated) {
    spec.clear_node_selector();
    spec.mutable_affinity()->clear_node_affinity();
  }
  return spec;
}

void ValidateSpecUpdate(const corev1::PodSpec& spec, const corev1::PodSpec& old, const Path& at) {
  if (spec.containers_size() != old.containers_size())
    return at["containers"].Forbidden("pod updates may not add or remove containers");
  if (old.has_active_deadline_seconds() &&
      (!spec.has_active_deadline_seconds() ||
       spec.active_deadline_seconds() > old.active_deadline_seconds())) {
    at["activeDeadlineSeconds"].Invalid("must be less than or equal to previous value");
  }
  ValidateTolerationsGrow(spec, old, at["tolerations"]);
  ValidateGatesShrink(spec, old, at["schedulingGates"]);
  const bool is_gated = !old.scheduling_gates().empty();
  if (is_gated) ValidateNarrowing(spec, old, at);
  if (!Equivalent(FixedPart(spec, is_gated), FixedPart(old, is_gated))) {
    at.Forbidden(
        "pod updates may not change fields other than the containers' images, "
        "`activeDeadlineSeconds`, `tolerations` (only additions) and `schedulingGates` (only "
        "removals)");
  }
}

corev1::PodSpec WithoutCpuAndMemory(corev1::PodSpec spec) {
  ForEachContainer(&spec, [](corev1::Container& container) {
    container.clear_resize_policy();
    for (const std::string_view name : {kCpu, kMemory}) {
      EraseKey(container.mutable_resources()->mutable_requests(), name);
      EraseKey(container.mutable_resources()->mutable_limits(), name);
    }
  });
  return spec;
}

void ValidateResize(const corev1::PodSpec& spec, const corev1::PodSpec& old, const Path& at) {
  if (QosClassOf(spec) != QosClassOf(old))
    at.Invalid(QosClassOf(spec), "Pod QOS Class may not change as a result of resizing");
  if (!Equivalent(WithoutCpuAndMemory(spec), WithoutCpuAndMemory(old)))
    at.Forbidden("only cpu and memory resources are mutable");
}

void ValidateEphemeralGrow(const corev1::PodSpec& spec, const corev1::PodSpec& old,
                           const Path& at) {
  StringSet kept;
  for (const auto& each : spec.ephemeral_containers()) kept.insert(each.SerializeAsString());
  for (const auto& each : old.ephemeral_containers()) {
    if (!kept.contains(each.SerializeAsString()))
      at.Forbidden(Concat("existing ephemeral container ", Quoted(each.common().name()),
                          " may not be removed or changed"));
  }
}

void ValidateStatus(const corev1::Pod& pod, const corev1::Pod& old, const Path& at) {
  const corev1::PodStatus& status = pod.status();
  at["nominatedNodeName"].EmptyOrMatches(CheckDnsSubdomain, status.nominated_node_name());
  at["qosClass"].Immutable(status.qos_class() == old.status().qos_class());
  at["observedGeneration"].AtLeast(status.observed_generation(), 0);
  at["conditions"].Each(status.conditions(), [](const auto& each, const Path& here) {
    here["type"].Matches(CheckQualifiedName, each.type());
  });
  at["podIPs"].Each(status.pod_ips(),
                    [](const auto& each, const Path& here) { here.Matches(CheckIp, each.ip()); });
  at["hostIPs"].Each(status.host_ips(),
                     [](const auto& each, const Path& here) { here.Matches(CheckIp, each.ip()); });
}

}  // namespace

void ValidatePodUpdate(const corev1::Pod& pod, const corev1::Pod& old, std::string_view subresource,
                       const Path& at) {
  if (subresource == "status") return ValidateStatus(pod, old, at["status"]);
  if (subresource == "resize") return ValidateResize(pod.spec(), old.spec(), at["spec"]);
  if (subresource == "ephemeralcontainers")
    return ValidateEphemeralGrow(pod.spec(), old.spec(), at["spec.ephemeralContainers"]);
  ValidateSpecUpdate(pod.spec(), old.spec(), at["spec"]);
}

}  // namespace muster
