#include "store/extend/api_services.h"
#include "store/rules/catalog.h"
#include "store/rules/conditions.h"
#include "store/rules/kinds.h"
#include "store/rules/kinds/webhook_client.h"
#include "store/schema/proto/apiregistration_v1.pb.h"

namespace muster {
namespace {

using apiregistrationv1::APIService;

class ForApiServices final : public KindRules<APIService> {
 public:
  ForApiServices() : KindRules({.check_name = CheckPathSegment, .needs_version_to_update = true}) {}

 private:
  void Default(APIService& service) const override {
    DefaultWebhookClient(*service.mutable_spec());
  }

  absl::Status Admit(APIService& service, const APIService* old, Context& context) const override {
    if (old == nullptr && !service.spec().has_service())
      SetCondition(service.mutable_status()->mutable_conditions(), kLocallyAvailable,
                   context.now());
    return absl::OkStatus();
  }

  void Validate(const APIService& service, const APIService* /*old*/, const Context& context,
                const Path& root) const override {
    if (context.subresource() == "status") return;
    const auto& spec = service.spec();
    const Path at = root["spec"];
    if (const std::string name = Concat(spec.version(), ".", spec.group());
        service.metadata().name() != name)
      root["metadata.name"].Invalid(service.metadata().name(),
                                    "must be `spec.version+\".\"+spec.group`: " + Quoted(name));
    if (spec.version() != "v1" || !spec.group().empty())
      at["group"].PresentAndMatches(CheckDnsSubdomain, spec.group());
    at["version"].Matches(CheckServiceName, spec.version());
    at["groupPriorityMinimum"].Between(spec.group_priority_minimum(), 1, 20'000);
    at["versionPriority"].Between(spec.version_priority(), 1, 1000);
    if (!spec.has_service()) {
      if (!spec.ca_bundle().empty()) at["caBundle"].Invalid("local APIs may not have a caBundle");
      if (spec.insecure_skip_tls_verify())
        at["insecureSkipTLSVerify"].Invalid("local APIs may not have insecureSkipTLSVerify");
      return;
    }
    at["service.namespace"].Present(spec.service().namespace_());
    at["service.name"].Present(spec.service().name());
    at["service.port"].Port(spec.service().port());
    if (spec.insecure_skip_tls_verify() && !spec.ca_bundle().empty())
      at["insecureSkipTLSVerify"].Invalid("may not be true if caBundle is present");
    if (std::ranges::any_of(Catalog(), [&](const Resource& each) {
          return each.group == spec.group() && each.version == spec.version();
        }))
      at["service"].Forbidden(
          "this version of the group is built in, and cannot be served by another");
  }
};

}  // namespace

const Rules& APIServiceRules() { return Shared<ForApiServices>(); }

}  // namespace muster
