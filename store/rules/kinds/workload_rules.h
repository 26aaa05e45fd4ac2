#pragma once

#include "store/rules/admission/pod_security.h"
#include "store/rules/kinds.h"

namespace muster {

// The rules of a kind that makes pods from a template.
template <typename T>
class WorkloadRules : public KindRules<T> {
 public:
  using KindRules<T>::KindRules;

 private:
  absl::Status Approve(const T& object, const T* /*old*/, Context& context) const override {
    if (context.subresource().empty())
      WarnOfPodSecurity(object.metadata().namespace_(), TemplateIn(object.spec()), context);
    return absl::OkStatus();
  }

  template <typename Spec>
  static const corev1::PodTemplateSpec& TemplateIn(const Spec& spec) {
    if constexpr (requires { spec.job_template(); }) {
      return spec.job_template().spec().template_();
    } else {
      return spec.template_();
    }
  }
};

}  // namespace muster
