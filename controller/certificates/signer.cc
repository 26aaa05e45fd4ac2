#include "controller/certificates/certificates.h"
#include "controller/certificates/signers.h"
#include "controller/runtime/reconciler.h"
#include "store/codec/protobuf.h"
#include "store/rules/conditions.h"

namespace muster {
namespace {

constexpr Duration kMaxLife = std::chrono::days(365);
constexpr Duration kClockSkew = std::chrono::minutes(5);

CertificateOrder OrderFor(const Csr& csr, CertificateRequest request, WallTime now) {
  const auto& spec = csr.spec();
  const Duration life =
      spec.has_expiration_seconds() ? std::chrono::seconds(spec.expiration_seconds()) : kMaxLife;
  return {.request = std::move(request),
          .is_for_server = spec.signer_name() == kKubeletServingSigner,
          .enciphers_keys = Contains(spec.usages(), "key encipherment"),
          .not_before = now - kClockSkew,
          .not_after = now + std::min(life, kMaxLife)};
}

class Signer final : public Reconciler {
 public:
  Signer(std::string_view name, SignCertificate sign) : Reconciler(name), sign_(std::move(sign)) {}

 private:
  void Notice(const Event& event, const State& /*state*/) override {
    if (event.object->Is(kSigningRequests)) Wake(event.object->key);
  }

  Plan Reconcile(const Object& object, const State& /*state*/, Moment now) override {
    auto csr = Parse<Csr>(object.Versioned());
    if (IsSettled(csr) || !IsTrue(csr.status().conditions(), "Approved") ||
        !IsOneOf(csr.spec().signer_name(),
                 {kClientSigner, kKubeletClientSigner, kKubeletServingSigner}))
      return {};
    const auto request = CertificateRequest::Parse(csr.spec().request());
    const std::string_view objection = request ? ObjectionOfSigner(csr, *request) : "";
    if (request && objection.empty())
      csr.mutable_status()->set_certificate(sign_(OrderFor(csr, *request, now.wall)));
    if (csr.status().certificate().empty()) {
      SetCondition(csr.mutable_status()->mutable_conditions(),
                   {"Failed", "True", "SignerValidationFailure",
                    objection.empty() ? "the request's key cannot be used" : objection},
                   now.wall);
    }
    return {.writes = {UpdateRequest(csr, "status")}};
  }

  SignCertificate sign_;
};

}  // namespace

std::unique_ptr<Controller> MakeCertificateSigner(std::string_view name, SignCertificate sign) {
  return std::make_unique<Signer>(name, std::move(sign));
}

}  // namespace muster
