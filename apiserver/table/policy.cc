// The printers for the kinds that grant and limit.
#include "apiserver/table/cells.h"
#include "store/rules/conditions.h"
#include "store/schema/proto/certificates_v1.pb.h"
#include "store/schema/proto/policy_v1.pb.h"
#include "store/schema/proto/rbac_v1.pb.h"
#include "store/schema/proto/scheduling_v1.pb.h"

namespace muster {
namespace {

Cells QuotaCells(const corev1::ResourceQuota& quota, WallTime now) {
  std::vector<std::string> requests;
  std::vector<std::string> limits;
  for (const util::QuantityEntry& hard : quota.status().hard()) {
    const util::Quantity* used = Lookup(quota.status().used(), hard.key());
    (hard.key().starts_with("limits.") ? limits : requests)
        .push_back(Concat(hard.key(), ": ", used != nullptr ? used->text() : "0", "/",
                          hard.value().text()));
  }
  return {quota.metadata().name(), Join(requests, ", "), Join(limits, ", "), AgeOf(quota, now)};
}

Cells BudgetCells(const policyv1::PodDisruptionBudget& budget, WallTime now) {
  const auto spelled = [](bool is_set, const util::IntOrString& share) {
    return !is_set ? "N/A" : share.type() == 0 ? std::to_string(share.int_val()) : share.str_val();
  };
  const auto& spec = budget.spec();
  return {budget.metadata().name(), spelled(spec.has_min_available(), spec.min_available()),
          spelled(spec.has_max_unavailable(), spec.max_unavailable()),
          budget.status().disruptions_allowed(), AgeOf(budget, now)};
}

template <typename T>
Cells BindingCells(const T& binding, WallTime now) {
  const auto subjects = [&](std::string_view kind) {
    std::vector<std::string> names;
    for (const rbacv1::Subject& subject : binding.subjects()) {
      if (subject.kind() != kind) continue;
      names.push_back(kind == "ServiceAccount" ? Concat(subject.namespace_(), "/", subject.name())
                                               : subject.name());
    }
    return Join(names, ", ");
  };
  return {
      binding.metadata().name(), Concat(binding.role_ref().kind(), "/", binding.role_ref().name()),
      AgeOf(binding, now),       subjects("User"),
      subjects("Group"),         subjects("ServiceAccount")};
}

Cells SigningCells(const certificatesv1::CertificateSigningRequest& csr, WallTime now) {
  const auto is = [&](std::string_view type) { return IsTrue(csr.status().conditions(), type); };
  const std::string_view verdict = is("Denied")     ? "Denied"
                                   : is("Approved") ? "Approved"
                                                    : "Pending";
  const auto& spec = csr.spec();
  return {csr.metadata().name(),
          AgeOf(csr, now),
          spec.signer_name(),
          spec.username(),
          spec.has_expiration_seconds() ? FormatAge(std::chrono::seconds(spec.expiration_seconds()))
                                        : "<none>",
          Concat(verdict, is("Failed") ? ",Failed" : "",
                 csr.status().certificate().empty() ? "" : ",Issued")};
}

}  // namespace

std::vector<Printer> PolicyPrinters() {
  return {
      For<corev1::ResourceQuota>("Name,Request,Limit,Age", QuotaCells),
      For<policyv1::PodDisruptionBudget>(
          "Name,Min Available,Max Unavailable,#Allowed Disruptions,Age", BudgetCells),
      For<rbacv1::RoleBinding>("Name,Role,Age,Users*,Groups*,ServiceAccounts*", BindingCells),
      For<rbacv1::ClusterRoleBinding>("Name,Role,Age,Users*,Groups*,ServiceAccounts*",
                                      BindingCells),
      For<certificatesv1::CertificateSigningRequest>(
          "Name,Age,SignerName,Requestor,RequestedDuration,Condition", SigningCells),
      For<schedulingv1::PriorityClass>("Name,#Value,?Global-Default,Age,PreemptionPolicy",
                                       [](const auto& it, WallTime now) -> Cells {
                                         return {it.metadata().name(), it.value(),
                                                 it.global_default(), AgeOf(it, now),
                                                 it.preemption_policy()};
                                       }),
  };
}

}  // namespace muster
