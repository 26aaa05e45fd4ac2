#include "store/rules/kinds.h"
#include "store/rules/pod/pod.h"
#include "store/schema/proto/node_v1.pb.h"

namespace muster {
namespace {

using nodev1::RuntimeClass;

class ForRuntimeClasses final : public KindRules<RuntimeClass> {
 public:
  ForRuntimeClasses()
      : KindRules({.is_created_by_update = true, .needs_version_to_update = true}) {}

 private:
  void Validate(const RuntimeClass& object, const RuntimeClass* old, const Context& /*context*/,
                const Path& at) const override {
    at["handler"].Matches(CheckDnsLabel, object.handler());
    if (old != nullptr) at["handler"].Immutable(object.handler() == old->handler());

    // All of this ends up in pods, so it is held to their rules.
    corev1::ResourceRequirements overhead;
    *overhead.mutable_limits() = object.overhead().pod_fixed();
    ValidateRequirements(overhead, at["overhead"]);
    corev1::PodSpec pod;
    *pod.mutable_node_selector() = object.scheduling().node_selector();
    ValidatePlacement(pod, at["scheduling"]);
    pod.clear_node_selector();
    *pod.mutable_tolerations() = object.scheduling().tolerations();
    ValidatePlacement(pod, at["scheduling.tolerations"]);  // Kubernetes names the field twice.

    StringSet seen;
    at["scheduling.tolerations"].Each(pod.tolerations(),
                                      [&](corev1::Toleration toleration, const Path& here) {
                                        toleration.clear_toleration_seconds();
                                        if (!seen.insert(toleration.SerializeAsString()).second)
                                          here.Duplicate(toleration.key());
                                      });
  }
};

}  // namespace

const Rules& RuntimeClassRules() { return Shared<ForRuntimeClasses>(); }

}  // namespace muster
