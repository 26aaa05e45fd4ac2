// CertificateSigningRequests.
#include "store/access/access.h"
#include "store/access/certificate_request.h"
#include "store/base/string_map.h"
#include "store/codec/protobuf.h"
#include "store/rules/conditions.h"
#include "store/rules/kinds.h"
#include "store/schema/proto/certificates_v1.pb.h"

namespace muster {
namespace {

using Csr = certificatesv1::CertificateSigningRequest;
using CsrCondition = certificatesv1::CertificateSigningRequestCondition;

constexpr std::string_view kApproval = "approval";

// Approving and signing each need a right to the signer, beside the right to the subresource.
bool MayUseSigner(const Context& context, std::string_view verb, std::string_view signer) {
  const auto allows = [&](std::string_view name) {
    return Allows(
        context.state(), *context.user(),
        {.verb = verb, .group = "certificates.k8s.io", .resource = "signers", .name = name});
  };
  return context.user() == nullptr || allows(signer) ||
         allows(Concat(Cut(signer, '/').first, "/*"));
}

bool IsVerdict(const CsrCondition& condition) {
  return IsOneOf(condition.type(), {"Approved", "Denied"});
}

std::string VerdictsOf(const Csr& csr) {
  std::string verdicts;
  for (const CsrCondition& condition : csr.status().conditions()) {
    if (IsVerdict(condition)) verdicts += condition.SerializeAsString();
  }
  return verdicts;
}

absl::StatusOr<std::string> MergeApproval(const Object& old, std::string_view sent,
                                          Context& /*context*/) {
  auto csr = Parse<Csr>(old.bytes);
  const auto wanted = Parse<Csr>(sent);
  *csr.mutable_metadata() = wanted.metadata();
  *csr.mutable_status()->mutable_conditions() = wanted.status().conditions();
  return csr.SerializeAsString();
}

void StampRequester(certificatesv1::CertificateSigningRequestSpec& spec, const User& user) {
  spec.set_username(user.name);
  spec.set_uid(user.uid);
  spec.mutable_groups()->Assign(user.groups.begin(), user.groups.end());
  spec.clear_extra();
  for (const auto& [key, values] : user.extra)
    Slot(spec.mutable_extra(), key).mutable_items()->Assign(values.begin(), values.end());
}

void StampConditions(Repeated<CsrCondition>& conditions, const Csr& old, WallTime now) {
  absl::flat_hash_map<std::string_view, const CsrCondition*> before;
  for (const CsrCondition& condition : old.status().conditions())
    before[condition.type()] = &condition;
  for (CsrCondition& condition : conditions) {
    if (!condition.last_update_time().has_seconds())
      SetTime(condition.mutable_last_update_time(), now);
    if (condition.last_transition_time().has_seconds()) continue;
    const CsrCondition* previous = before[condition.type()];
    if (previous != nullptr && previous->status() == condition.status()) {
      *condition.mutable_last_transition_time() = previous->last_transition_time();
    } else {
      SetTime(condition.mutable_last_transition_time(), now);
    }
  }
}

void ValidateSpec(const certificatesv1::CertificateSigningRequestSpec& spec, const Path& at) {
  if (!CertificateRequest::Parse(spec.request()))
    at["request"].Invalid(
        "must be a PEM block of type CERTIFICATE REQUEST, signed with its own key");
  const auto [domain, path] = Cut(spec.signer_name(), '/');
  if (at["signerName"].Present(spec.signer_name()) &&
      (!Has(domain, ".") || !CheckDnsSubdomain(domain).empty() || !CheckDnsSubdomain(path).empty()))
    at["signerName"].Invalid(spec.signer_name(),
                             "must be a domain and a path, as in 'example.com/signer-name'");
  if (spec.signer_name() == "kubernetes.io/legacy-unknown")
    at["signerName"].Invalid(spec.signer_name(), "the legacy signerName is not allowed");
  if (spec.has_expiration_seconds())
    at["expirationSeconds"].AtLeast(spec.expiration_seconds(), 600);
  if (spec.usages().empty()) at["usages"].Required();
  ViewSet seen;
  at["usages"].Each(spec.usages(), [&](const std::string& usage, const Path& here) {
    here.Unique(seen, usage);
    here.OneOf(usage, {"any",
                       "cert sign",
                       "client auth",
                       "code signing",
                       "content commitment",
                       "crl sign",
                       "data encipherment",
                       "decipher only",
                       "digital signature",
                       "email protection",
                       "encipher only",
                       "ipsec end system",
                       "ipsec tunnel",
                       "ipsec user",
                       "key agreement",
                       "key encipherment",
                       "microsoft sgc",
                       "netscape sgc",
                       "ocsp signing",
                       "s/mime",
                       "server auth",
                       "signing",
                       "timestamping"});
  });
}

void ValidateStatus(const Csr& csr, const Csr& old, std::string_view subresource, const Path& at) {
  ViewSet types;
  at["conditions"].Each(
      csr.status().conditions(), [&](const CsrCondition& condition, const Path& here) {
        if (here["type"].Present(condition.type())) here["type"].Unique(types, condition.type());
        IsVerdict(condition) || condition.type() == "Failed"
            ? here["status"].PresentAndOneOf(condition.status(), {"True"})
            : here["status"].PresentAndOneOf(condition.status(), {"False", "True", "Unknown"});
      });
  if (types.contains("Approved") && types.contains("Denied"))
    at["conditions"].Invalid("Approved and Denied conditions are mutually exclusive");
  for (const std::string_view type : {"Approved", "Denied", "Failed"}) {
    if (IsTrue(old.status().conditions(), type) && !types.contains(type))
      at["conditions"].Forbidden(Concat("updates may not remove a condition of type ", type));
  }
  if (subresource != kApproval && VerdictsOf(csr) != VerdictsOf(old))
    at["conditions"].Forbidden("a request is approved or denied only through `approval`");
  if (csr.status().certificate() == old.status().certificate()) return;
  if (!old.status().certificate().empty()) {
    at["certificate"].Forbidden("updates may not modify existing certificate content");
  } else if (!HoldsCertificate(csr.status().certificate())) {
    at["certificate"].Invalid("must contain at least one CERTIFICATE PEM block");
  }
}

class ForSigningRequests final : public KindRules<Csr> {
 public:
  ForSigningRequests()
      : KindRules({.check_name = CheckPathSegment,
                   .subresources = {{.name = kApproval, .merge = MergeApproval}}}) {}

 private:
  absl::Status Admit(Csr& csr, const Csr* old, Context& context) const override {
    if (old == nullptr) {
      StampRequester(*csr.mutable_spec(), context.user() != nullptr ? *context.user() : User());
    } else {
      *csr.mutable_spec() = old->spec();  // A change is passed over, not refused.
      StampConditions(*csr.mutable_status()->mutable_conditions(), *old, context.now());
    }
    return absl::OkStatus();
  }

  void Validate(const Csr& csr, const Csr* old, const Context& context,
                const Path& at) const override {
    old == nullptr ? ValidateSpec(csr.spec(), at["spec"])
                   : ValidateStatus(csr, *old, context.subresource(), at["status"]);
  }

  absl::Status Approve(const Csr& csr, const Csr* old, Context& context) const override {
    const Subject subject{"certificates.k8s.io", "certificatesigningrequests",
                          csr.metadata().name()};
    const std::string& signer = csr.spec().signer_name();
    if (old == nullptr) {
      if (signer == "kubernetes.io/kube-apiserver-client" &&
          CertificateRequest::Parse(csr.spec().request())->subject.is_master())
        return Forbidden(
            subject, Concat("use of ", signer, " signer with system:masters group is not allowed"));
      return absl::OkStatus();
    }
    const bool is_approval = context.subresource() == kApproval;
    const std::string_view verb = is_approval ? "approve" : "sign";
    if ((is_approval || !Equivalent(csr.status(), old->status())) &&
        !MayUseSigner(context, verb, signer))
      return Forbidden(subject, Concat("user not permitted to ", verb, " requests with signerName ",
                                       Quoted(signer)));
    return absl::OkStatus();
  }
};

}  // namespace

const Rules& CertificateSigningRequestRules() { return Shared<ForSigningRequests>(); }

}  // namespace muster
