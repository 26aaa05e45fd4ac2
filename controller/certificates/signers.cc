#include "controller/certificates/signers.h"

#include "store/rules/conditions.h"

namespace muster {

std::string_view ObjectionOfSigner(const Csr& csr, const CertificateRequest& request) {
  const std::string& signer = csr.spec().signer_name();
  const auto& usages = csr.spec().usages();
  const bool serves = signer == kKubeletServingSigner;
  const std::string_view purpose = serves ? "server auth" : "client auth";
  const auto is_allowed = [&](const std::string& usage) {
    return IsOneOf(usage, {purpose, "digital signature", "key encipherment"});
  };
  if (!Contains(usages, purpose) || !std::ranges::all_of(usages, is_allowed))
    return serves ? "the usages must be server auth, digital signature and perhaps key encipherment"
                  : "the usages must be client auth, with at most digital signature and key "
                    "encipherment";
  if (request.subject.name.empty()) return "the subject has no common name";
  if (request.subject.name.starts_with(kOwnUserPrefix))
    return "the name is reserved for the server";
  if (signer == kClientSigner)
    return request.subject.is_master() ? "the group system:masters is not allowed" : "";

  if (!Contains(usages, "digital signature")) return "the usages must include digital signature";
  if (request.subject.node().empty() || request.subject.groups.size() != 1)
    return "the subject must be system:node:NAME, in the organization system:nodes alone";
  if (request.has_other_names || request.hosts.empty() == serves)
    return serves ? "the alternative names must be DNS names or IP addresses, and at least one"
                  : "alternative names are not allowed";
  return "";
}

bool IsSettled(const Csr& csr) {
  return !csr.status().certificate().empty() || IsTrue(csr.status().conditions(), "Denied") ||
         IsTrue(csr.status().conditions(), "Failed");
}

bool IsPrecedent(const Csr& csr) {
  const auto* approval = FindCondition(csr.status().conditions(), "Approved");
  return csr.spec().signer_name() == kKubeletServingSigner && !csr.status().certificate().empty() &&
         approval != nullptr && approval->reason() != kAutoApproved;
}

}  // namespace muster
