#include "store/rules/pod/eviction.h"

#include "store/base/text.h"
#include "store/codec/protobuf.h"
#include "store/rules/catalog.h"
#include "store/rules/conditions.h"
#include "store/rules/pod/pod.h"
#include "store/schema/proto/policy_v1.pb.h"
#include "store/value/selector.h"

namespace muster {
namespace {

using corev1::Pod;
using policyv1::PodDisruptionBudget;

// Evictions that the budget's controller has yet to see. More would only swell the status.
constexpr int kMostDisruptedPods = 2000;

absl::Status Refuse(const PodDisruptionBudget& budget, std::string_view why) {
  return ApiError(
      429, "TooManyRequests", "Cannot evict pod as it would violate the pod's disruption budget.",
      {}, {{"DisruptionBudget", Concat("The disruption budget ", budget.metadata().name(), why)}});
}

bool GoesFree(const Pod& pod, const PodDisruptionBudget& budget) {
  const auto& status = budget.status();
  return !IsTrue(pod.status().conditions(), "Ready") &&
         (budget.spec().unhealthy_pod_eviction_policy() == "AlwaysAllow" ||
          (status.desired_healthy() > 0 && status.current_healthy() >= status.desired_healthy()));
}

absl::Status Spend(PodDisruptionBudget& budget, std::string_view pod_name, WallTime now) {
  policyv1::PodDisruptionBudgetStatus& status = *budget.mutable_status();
  if (status.observed_generation() < budget.metadata().generation())
    return Refuse(budget, " has not yet been worked out");
  if (status.disrupted_pods_size() > kMostDisruptedPods) {
    return Forbidden(ResourceOf<PodDisruptionBudget>().About(budget.metadata().name()),
                     "too many evictions are still unconfirmed");
  }
  if (status.disruptions_allowed() <= 0) {
    return Refuse(budget, fmt::format(" needs {} healthy pods and has {} currently",
                                      status.desired_healthy(), status.current_healthy()));
  }
  status.set_disruptions_allowed(status.disruptions_allowed() - 1);
  SetTime(&Slot(status.mutable_disrupted_pods(), pod_name), now);
  if (status.disruptions_allowed() > 0) return absl::OkStatus();
  constexpr std::string_view kAllowed = "DisruptionAllowed";
  SetCondition(status.mutable_conditions(), {kAllowed, "False", "InsufficientPods"}, now);
  std::ranges::find(*status.mutable_conditions(), kAllowed, &metav1::Condition::type)
      ->set_observed_generation(status.observed_generation());
  return absl::OkStatus();
}

absl::Status ChargeBudget(const Pod& pod, Context& context) {
  if (HasFinished(pod) || pod.status().phase() == "Pending" ||
      pod.metadata().has_deletion_timestamp())
    return absl::OkStatus();
  ObjectPtr covering;
  for (const ObjectPtr& stored :
       context.List(ResourceOf<PodDisruptionBudget>().Prefix(pod.metadata().namespace_()))) {
    const auto budget = Parse<PodDisruptionBudget>(stored->bytes);
    if (!budget.spec().has_selector() ||
        !Selector(budget.spec().selector()).Matches(pod.metadata().labels()))
      continue;
    if (std::exchange(covering, stored) != nullptr)
      return absl::InternalError("a pod with more than one PodDisruptionBudget cannot be evicted");
  }
  if (covering == nullptr) return absl::OkStatus();
  auto budget = Parse<PodDisruptionBudget>(covering->bytes);
  if (GoesFree(pod, budget)) return absl::OkStatus();
  RETURN_IF_ERROR(Spend(budget, pod.metadata().name(), context.now()));
  context.Amend(*covering, budget.SerializeAsString());
  return absl::OkStatus();
}

absl::StatusOr<std::string> MarkEvicted(const Object& old, std::string_view /*sent*/,
                                        Context& context) {
  auto pod = Parse<Pod>(old.bytes);
  RETURN_IF_ERROR(ChargeBudget(pod, context));
  SetCondition(pod.mutable_status()->mutable_conditions(),
               {"DisruptionTarget", "True", "EvictionByEvictionAPI", "Eviction API: evicting"},
               context.now());
  return pod.SerializeAsString();
}

absl::StatusOr<DeleteOptions> ReadDeletion(std::string_view sent) {
  std::vector<Cause> causes;
  DeleteOptions options =
      DeleteOptions::Read(Parse<policyv1::Eviction>(sent).delete_options(), Path(causes));
  if (!causes.empty()) return Invalid({"meta.k8s.io", "DeleteOptions", ""}, causes);
  return options;
}

}  // namespace

Subresource EvictionSubresource() {
  return {.name = "eviction",
          .merge = MarkEvicted,
          .type = &TypeOf<policyv1::Eviction>(),
          .api_version = "policy/v1",
          .deletion = ReadDeletion};
}

}  // namespace muster
