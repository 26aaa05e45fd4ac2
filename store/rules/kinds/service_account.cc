#include "store/rules/kinds.h"
#include "store/schema/proto/authentication_v1.pb.h"
#include "store/schema/proto/core_v1.pb.h"

namespace muster {
namespace {

using corev1::ServiceAccount;

// It changes nothing, and the API server answers it.
Subresource Token() {
  return {.name = "token",
          .type = &TypeOf<authenticationv1::TokenRequest>(),
          .api_version = "authentication.k8s.io/v1",
          .is_unstored = true};
}

class ForServiceAccounts final : public KindRules<ServiceAccount> {
 public:
  ForServiceAccounts() : KindRules({.delete_returns_object = true, .subresources = {Token()}}) {}

 private:
  // An account may name only Secrets beside it, so all but the name is dropped.
  absl::Status Admit(ServiceAccount& account, const ServiceAccount* /*old*/,
                     Context& /*context*/) const override {
    for (corev1::ObjectReference& secret : *account.mutable_secrets()) {
      corev1::ObjectReference by_name;
      by_name.set_name(secret.name());
      secret = by_name;
    }
    return absl::OkStatus();
  }
};

}  // namespace

const Rules& ServiceAccountRules() { return Shared<ForServiceAccounts>(); }

}  // namespace muster
