// The printers for the kinds that extend the API.
#include "apiserver/table/cells.h"
#include "store/rules/conditions.h"
#include "store/schema/proto/admissionregistration_v1.pb.h"
#include "store/schema/proto/apiregistration_v1.pb.h"

namespace muster {
namespace {

namespace admission = admissionregistrationv1;

template <typename T>
Cells WebhookCells(const T& configuration, WallTime now) {
  return {configuration.metadata().name(), configuration.webhooks_size(),
          AgeOf(configuration, now)};
}

Cells PolicyCells(const admission::ValidatingAdmissionPolicy& policy, WallTime now) {
  const admission::ParamKind& kind = policy.spec().param_kind();
  return {
      policy.metadata().name(), policy.spec().validations_size(),
      OrUnset(policy.spec().has_param_kind() ? Concat(kind.api_version(), "/", kind.kind()) : ""),
      AgeOf(policy, now)};
}

Cells BindingCells(const admission::ValidatingAdmissionPolicyBinding& binding, WallTime now) {
  const admission::ParamRef& params = binding.spec().param_ref();
  const std::string shown =
      params.has_selector() ? Selector(params.selector()).ToString()
      : params.name().empty()
          ? ""
          : Concat(params.namespace_().empty() ? "*" : params.namespace_(), "/", params.name());
  return {binding.metadata().name(), binding.spec().policy_name(), OrUnset(shown),
          AgeOf(binding, now)};
}

Cells ApiServiceCells(const apiregistrationv1::APIService& service, WallTime now) {
  const auto& named = service.spec().service();
  const auto* available = FindCondition(service.status().conditions(), "Available");
  return {service.metadata().name(),
          service.spec().has_service() ? Concat(named.namespace_(), "/", named.name()) : "Local",
          available == nullptr ? "Unknown"
          : available->status() == "True"
              ? "True"
              : Concat(available->status(), " (", available->reason(), ")"),
          AgeOf(service, now)};
}

}  // namespace

std::vector<Printer> ExtensionPrinters() {
  return {
      For<admission::MutatingWebhookConfiguration>("Name,#Webhooks,Age", WebhookCells),
      For<admission::ValidatingWebhookConfiguration>("Name,#Webhooks,Age", WebhookCells),
      For<admission::ValidatingAdmissionPolicy>("Name,#Validations,ParamKind,Age", PolicyCells),
      For<admission::ValidatingAdmissionPolicyBinding>("Name,PolicyName,ParamRef,Age",
                                                       BindingCells),
      For<apiregistrationv1::APIService>("Name,Service,Available,Age", ApiServiceCells),
  };
}

}  // namespace muster
