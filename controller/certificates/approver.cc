#include "controller/certificates/certificates.h"
#include "controller/certificates/signers.h"
#include "controller/runtime/reconciler.h"
#include "store/access/access.h"
#include "store/codec/protobuf.h"
#include "store/rules/conditions.h"

namespace muster {
namespace {

// A node can claim any address, the API server's too. So it gets only those names again for which
// somebody has approved it before.
bool HasPrecedent(const State& state, const CertificateRequest& request) {
  for (const ObjectPtr& object : state.List(Concat(kSigningRequests, "/"))) {
    if (BytesAt(object->bytes,
                {Csr::kSpecFieldNumber,
                 certificatesv1::CertificateSigningRequestSpec::kUsernameFieldNumber}) !=
        request.subject.name)
      continue;
    const auto csr = Parse<Csr>(object->bytes);
    if (!IsPrecedent(csr)) continue;
    const auto earlier = CertificateRequest::Parse(csr.spec().request());
    const auto had = [&](const std::string& host) { return Contains(earlier->hosts, host); };
    if (earlier && earlier->subject.name == request.subject.name &&
        std::ranges::all_of(request.hosts, had))
      return true;
  }
  return false;
}

bool Deserves(const State& state, const Csr& csr, const CertificateRequest& request) {
  const User requester{csr.spec().username(),
                       {csr.spec().groups().begin(), csr.spec().groups().end()}};
  const auto may_ask_for = [&](std::string_view sort) {
    return Allows(state, requester,
                  {.verb = "create",
                   .group = "certificates.k8s.io",
                   .resource = "certificatesigningrequests",
                   .subresource = sort});
  };
  const bool renews = requester.name == request.subject.name && may_ask_for("selfnodeclient");
  return csr.spec().signer_name() == kKubeletServingSigner ? renews && HasPrecedent(state, request)
                                                           : renews || may_ask_for("nodeclient");
}

class Approver final : public Reconciler {
 public:
  using Reconciler::Reconciler;

 private:
  void Notice(const Event& event, const State& /*state*/) override {
    if (event.object->Is(kSigningRequests)) Wake(event.object->key);
  }

  Plan Reconcile(const Object& object, const State& state, Moment now) override {
    auto csr = Parse<Csr>(object.Versioned());
    if (IsSettled(csr) || IsTrue(csr.status().conditions(), "Approved") ||
        !IsOneOf(csr.spec().signer_name(), {kKubeletClientSigner, kKubeletServingSigner}))
      return {};
    const auto request = CertificateRequest::Parse(csr.spec().request());
    if (!request || !ObjectionOfSigner(csr, *request).empty() || !Deserves(state, csr, *request))
      return {};
    SetCondition(csr.mutable_status()->mutable_conditions(),
                 {"Approved", "True", kAutoApproved, "the requester may have this certificate"},
                 now.wall);
    return {.writes = {UpdateRequest(csr, "approval")}};
  }
};

}  // namespace

std::unique_ptr<Controller> MakeCertificateApprover(std::string_view name) {
  return std::make_unique<Approver>(name);
}

}  // namespace muster
