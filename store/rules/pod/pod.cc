#include "store/rules/pod/pod.h"

#include "store/base/text.h"
#include "store/codec/protobuf.h"
#include "store/rules/admission/limits.h"
#include "store/rules/admission/pod_security.h"
#include "store/rules/kinds.h"

namespace muster {
namespace {

using corev1::Pod;

class ForPods final : public KindRules<Pod> {
 public:
  ForPods()
      : KindRules({.has_generation = true,
                   .delete_returns_object = true,
                   .subresources = PodSubresources()}) {}

 private:
  void Default(Pod& pod) const override { DefaultPod(pod); }

  absl::Status Furnish(Pod& pod, Context& context) const override {
    return FurnishNewPod(pod, context);
  }

  absl::Status Admit(Pod& pod, const Pod* old, Context& context) const override {
    if (old == nullptr) {
      FinishNewPod(pod, context.now());
      return absl::OkStatus();
    }
    // A client that does not know these fields must not clear them by accident.
    if (!pod.spec().has_priority()) pod.mutable_spec()->set_priority(old->spec().priority());
    Fill(pod.mutable_spec()->mutable_preemption_policy(), old->spec().preemption_policy());
    Fill(pod.mutable_status()->mutable_qos_class(), old->status().qos_class());
    if (context.subresource() == "status")
      *pod.mutable_metadata()->mutable_owner_references() = old->metadata().owner_references();
    if (context.subresource() == "resize") DefaultFromLimitRanges(pod, context);
    return absl::OkStatus();
  }

  absl::Status Approve(const Pod& pod, const Pod* old, Context& context) const override {
    if (old == nullptr || context.subresource() == "resize")
      RETURN_IF_ERROR(CheckLimitRanges(pod, context));
    return CheckPodSecurity(pod, old, context);
  }

  void Validate(const Pod& pod, const Pod* old, const Context& context,
                const Path& at) const override {
    if (old == nullptr) {
      ValidateNew(pod.spec(), at["spec"]);
    } else if (context.subresource() == "status") {
      return ValidatePodUpdate(pod, *old, context.subresource(), at);
    } else if (Equivalent(pod.spec(), old->spec())) {
      return;  // What was admitted stays so, even if the server's options have changed since.
    } else {
      ValidatePodUpdate(pod, *old, context.subresource(), at);
    }
    ValidatePodSpec(pod.spec(), context.options(), at["spec"]);
  }

  static void ValidateNew(const corev1::PodSpec& spec, const Path& at) {
    if (!spec.ephemeral_containers().empty())
      at["ephemeralContainers"].Forbidden(
          "cannot be set on create; use the ephemeralcontainers updates instead");
    if (!spec.node_name().empty() && !spec.scheduling_gates().empty())
      at["nodeName"].Forbidden("cannot be set until all schedulingGates have been cleared");
    at["containers"].Each(spec.containers(), [](const corev1::Container& container,
                                                const Path& here) {
      if (Trim(container.image()) != container.image())
        here["image"].Invalid(container.image(), "must not have leading or trailing whitespace");
    });
  }

  // Only a kubelet needs the time, to stop what it runs.
  std::optional<int64_t> GraceSeconds(const Pod& pod, std::optional<int64_t> asked) const override {
    if (pod.spec().node_name().empty() || HasFinished(pod)) return 0;
    return asked.value_or(pod.spec().termination_grace_period_seconds());
  }
};

class ForPodTemplates final : public KindRules<corev1::PodTemplate> {
 public:
  ForPodTemplates() : KindRules({.has_generation = true, .delete_returns_object = true}) {}

 private:
  void Default(corev1::PodTemplate& object) const override {
    DefaultPodSpec(*object.mutable_template_()->mutable_spec());
  }

  void Validate(const corev1::PodTemplate& object, const corev1::PodTemplate* /*old*/,
                const Context& context, const Path& at) const override {
    ValidatePodTemplate(object.template_(), context.options(), at["template"]);
  }

  absl::Status Approve(const corev1::PodTemplate& object, const corev1::PodTemplate* /*old*/,
                       Context& context) const override {
    WarnOfPodSecurity(object.metadata().namespace_(), object.template_(), context);
    return absl::OkStatus();
  }
};

}  // namespace

const Rules& PodRules() { return Shared<ForPods>(); }
const Rules& PodTemplateRules() { return Shared<ForPodTemplates>(); }

}  // namespace muster
