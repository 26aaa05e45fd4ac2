#include "store/base/text.h"
#include "store/codec/protobuf.h"
#include "store/rules/catalog.h"
#include "store/rules/conditions.h"
#include "store/rules/pod/eviction.h"
#include "store/rules/pod/pod.h"
#include "store/state/index.h"

namespace muster {
namespace {

using corev1::Pod;
using corev1::PodSpec;

absl::Status CheckBindable(const Object& pod, const corev1::Binding& binding) {
  std::vector<Cause> causes;
  const Path at(causes);
  if (!binding.target().kind().empty()) at["target.kind"].OneOf(binding.target().kind(), {"Node"});
  at["target.name"].PresentAndMatches(CheckDnsSubdomain, binding.target().name());
  if (!causes.empty()) return Invalid({"", "Binding", pod.name()}, causes);

  const auto conflict = [&](std::string_view why) {
    return Conflict({"", "pods/binding", pod.name()}, Concat("pod ", pod.name(), why));
  };
  if (pod.metadata().is_terminating())
    return conflict(" is being deleted, cannot be assigned to a host");
  if (const auto node = NodeOfPod(pod.bytes); !node.empty())
    return conflict(Concat(" is already assigned to node ", Quoted(node)));
  if (FindField(BytesAt(pod.bytes, {Pod::kSpecFieldNumber}), PodSpec::kSchedulingGatesFieldNumber)
          .number != 0) {
    return conflict(" has non-empty .spec.schedulingGates");
  }
  return absl::OkStatus();
}

// Every pod comes through here, so only the parts that change are parsed.
absl::StatusOr<std::string> Bind(const Object& old, std::string_view sent, Context& context) {
  const auto binding = Parse<corev1::Binding>(sent);
  RETURN_IF_ERROR(CheckBindable(old, binding));
  auto status = Parse<corev1::PodStatus>(BytesAt(old.bytes, {Pod::kStatusFieldNumber}));
  SetCondition(status.mutable_conditions(), {.type = "PodScheduled", .status = "True"},
               context.now());
  status.clear_nominated_node_name();
  std::string pod =
      WithField(WithInnerField(old.bytes, Pod::kSpecFieldNumber, PodSpec::kNodeNameFieldNumber,
                               binding.target().name()),
                Pod::kStatusFieldNumber, status.SerializeAsString());
  if (binding.metadata().annotations().empty()) return pod;

  auto metadata = Parse<metav1::ObjectMeta>(old.metadata().bytes());
  SetAll(metadata.mutable_annotations(), binding.metadata().annotations());
  return WithField(pod, MetadataView::kField, metadata.SerializeAsString());
}

absl::StatusOr<std::string> Resize(const Object& old, std::string_view sent, Context& /*context*/) {
  auto pod = Parse<Pod>(old.bytes);
  const auto wanted = Parse<Pod>(sent);
  StringMap<const corev1::Container*> by_name;
  ForEachContainer(wanted.spec(),
                   [&](const corev1::Container& each) { by_name[each.name()] = &each; });
  ForEachContainer(pod.mutable_spec(), [&](corev1::Container& container) {
    const auto at = by_name.find(container.name());
    if (at == by_name.end()) return;
    *container.mutable_resources() = at->second->resources();
    *container.mutable_resize_policy() = at->second->resize_policy();
  });
  return pod.SerializeAsString();
}

absl::StatusOr<std::string> SetEphemeralContainers(const Object& old, std::string_view sent,
                                                   Context& /*context*/) {
  auto pod = Parse<Pod>(old.bytes);
  *pod.mutable_spec()->mutable_ephemeral_containers() =
      Parse<Pod>(sent).spec().ephemeral_containers();
  return pod.SerializeAsString();
}

}  // namespace

std::vector<Subresource> PodSubresources() {
  return {
      {.name = "binding", .merge = Bind, .type = &TypeOf<corev1::Binding>(), .api_version = "v1"},
      {.name = "ephemeralcontainers", .merge = SetEphemeralContainers},
      EvictionSubresource(),
      {.name = "resize", .merge = Resize},
  };
}

}  // namespace muster
