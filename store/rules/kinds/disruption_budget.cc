#include "store/base/string_map.h"
#include "store/base/text.h"
#include "store/rules/kinds.h"
#include "store/rules/metadata.h"
#include "store/schema/proto/policy_v1.pb.h"

namespace muster {
namespace {

using policyv1::PodDisruptionBudget;

void ValidateShare(const util::IntOrString& share, const Path& at) {
  if (share.type() == 0) return void(at.AtLeast(share.int_val(), 0));
  const std::string_view text = share.str_val();
  const auto percent = ParseInteger<uint32_t>(text.substr(0, text.size() - 1));
  if (!text.ends_with('%') || !percent || *percent > 100)
    at.Invalid(text, "must be a number, or a percentage of at most 100%");
}

void ValidateStatus(const policyv1::PodDisruptionBudgetStatus& status, const Path& at) {
  at["disruptionsAllowed"].AtLeast(status.disruptions_allowed(), 0);
  at["currentHealthy"].AtLeast(status.current_healthy(), 0);
  at["desiredHealthy"].AtLeast(status.desired_healthy(), 0);
  at["expectedPods"].AtLeast(status.expected_pods(), 0);
  ViewSet types;
  at["conditions"].Each(status.conditions(), [&](const auto& condition, const Path& here) {
    if (!types.insert(condition.type()).second) here["type"].Duplicate(condition.type());
    here["type"].Matches(CheckQualifiedName, condition.type());
    here["status"].OneOf(condition.status(), {"False", "True", "Unknown"});
    here["observedGeneration"].AtLeast(condition.observed_generation(), 0);
    if (!condition.last_transition_time().has_seconds()) here["lastTransitionTime"].Required();
    here["reason"].Present(condition.reason());
  });
}

class ForBudgets final : public KindRules<PodDisruptionBudget> {
 public:
  ForBudgets()
      : KindRules({.check_name = CheckPathSegment,
                   .has_generation = true,
                   .needs_version_to_update = true}) {}

 private:
  void Validate(const PodDisruptionBudget& budget, const PodDisruptionBudget* /*old*/,
                const Context& context, const Path& at) const override {
    if (context.subresource() == "status") return ValidateStatus(budget.status(), at["status"]);
    const policyv1::PodDisruptionBudgetSpec& spec = budget.spec();
    if (spec.has_min_available() && spec.has_max_unavailable())
      at["spec"].Invalid("minAvailable and maxUnavailable cannot be both set");
    ValidateShare(spec.min_available(), at["spec.minAvailable"]);
    ValidateShare(spec.max_unavailable(), at["spec.maxUnavailable"]);
    ValidateSelector(spec.selector(), at["spec.selector"]);
    if (spec.has_unhealthy_pod_eviction_policy()) {
      at["spec.unhealthyPodEvictionPolicy"].OneOf(spec.unhealthy_pod_eviction_policy(),
                                                  {"AlwaysAllow", "IfHealthyBudget"});
    }
  }
};

}  // namespace

const Rules& PodDisruptionBudgetRules() { return Shared<ForBudgets>(); }

}  // namespace muster
