// Ingresses and their classes.
#include "store/base/text.h"
#include "store/codec/protobuf.h"
#include "store/rules/catalog.h"
#include "store/rules/kinds.h"
#include "store/schema/proto/networking_v1.pb.h"
#include "store/value/domain_path.h"
#include "store/value/entries.h"
#include "store/value/ip.h"

namespace muster {
namespace {

using networkingv1::Ingress;
using networkingv1::IngressClass;

constexpr std::string_view kClassAnnotation = "kubernetes.io/ingress.class";
constexpr std::string_view kDefaultAnnotation = "ingressclass.kubernetes.io/is-default-class";

std::string_view CheckHostPattern(std::string_view host) {
  ConsumePrefix(host, "*.");
  return CheckDnsSubdomain(host);
}

std::string_view CheckHost(std::string_view host) {
  return IpVersion(host) != 0 ? "must be a DNS name, not an IP address" : CheckHostPattern(host);
}

template <typename Reference>
void ValidateReference(const Reference& reference, const Path& at) {
  if (reference.has_api_group()) at["apiGroup"].Matches(CheckDnsSubdomain, reference.api_group());
  at["kind"].PresentAndMatches(CheckPathSegment, reference.kind());
  at["name"].PresentAndMatches(CheckPathSegment, reference.name());
}

void ValidateBackend(const networkingv1::IngressBackend& backend, const Path& at) {
  if (backend.has_resource() == backend.has_service())
    return at.Invalid("exactly one of resource and service is required");
  if (backend.has_resource()) return ValidateReference(backend.resource(), at["resource"]);
  at["service.name"].PresentAndMatches(CheckServiceName, backend.service().name());
  const networkingv1::ServiceBackendPort& port = backend.service().port();
  if (port.name().empty() && port.number() == 0) {
    at.Required("port name or number is required");
  } else if (port.name().empty()) {
    at["service.port.number"].Port(port.number());
  } else if (port.number() == 0) {
    at["service.port.name"].Matches(CheckPortName, port.name());
  } else {
    at.Invalid("cannot set both port name & port number");
  }
}

void ValidateRoute(const networkingv1::HTTPIngressPath& route, const Path& at) {
  if (!route.has_path_type()) return at["pathType"].Required("pathType must be specified");
  ValidateBackend(route.backend(), at["backend"]);
  if (!at["pathType"].OneOf(route.path_type(), {"Exact", "ImplementationSpecific", "Prefix"}))
    return;
  const std::string& path = route.path();
  const bool is_literal = route.path_type() != "ImplementationSpecific";
  if (!path.starts_with('/') && (is_literal || !path.empty()))
    at["path"].Invalid(path, "must be an absolute path");
  if (!is_literal) return;
  for (const std::string_view part : {"//", "/./", "/../", "%2f", "%2F"}) {
    if (Has(path, part)) at["path"].Invalid(path, Concat("must not contain '", part, "'"));
  }
  if (path.ends_with("/.") || path.ends_with("/.."))
    at["path"].Invalid(path, "cannot end with '/.' or '/..'");
}

void ValidateRule(const networkingv1::IngressRule& rule, const Path& at) {
  at["host"].EmptyOrMatches(CheckHost, rule.host());
  if (rule.value().has_http() && rule.value().http().paths().empty()) at["http.paths"].Required();
  at["http.paths"].Each(rule.value().http().paths(), ValidateRoute);
}

class ForIngresses final : public KindRules<Ingress> {
 public:
  ForIngresses() : KindRules({.has_generation = true}) {}

 private:
  // Of several default classes the newest wins, and of those the first by name.
  absl::Status Admit(Ingress& ingress, const Ingress* old, Context& context) const override {
    if (old != nullptr || ingress.spec().has_ingress_class_name() ||
        Lookup(ingress.metadata().annotations(), kClassAnnotation) != nullptr)
      return absl::OkStatus();
    std::optional<int64_t> newest;
    for (const ObjectPtr& object : context.List(ResourceOf<IngressClass>().Prefix())) {
      const auto metadata = Parse<metav1::ObjectMeta>(object->metadata().bytes());
      const int64_t created = metadata.creation_timestamp().seconds();
      if (LabelOf(metadata.annotations(), kDefaultAnnotation) != "true" || newest >= created)
        continue;
      newest = created;
      ingress.mutable_spec()->set_ingress_class_name(metadata.name());
    }
    return absl::OkStatus();
  }

  void Validate(const Ingress& ingress, const Ingress* old, const Context& context,
                const Path& at) const override {
    if (context.subresource() == "status") {
      return at["status.loadBalancer.ingress"].Each(
          ingress.status().load_balancer().ingress(), [](const auto& point, const Path& here) {
            here["ip"].EmptyOrMatches(CheckIp, point.ip());
            here["hostname"].EmptyOrMatches(CheckHost, point.hostname());
          });
    }
    const networkingv1::IngressSpec& spec = ingress.spec();
    if (spec.has_default_backend()) {
      ValidateBackend(spec.default_backend(), at["spec.defaultBackend"]);
    } else if (spec.rules().empty()) {
      at["spec"].Invalid("either `defaultBackend` or `rules` must be specified");
    }
    at["spec.rules"].Each(spec.rules(), ValidateRule);
    at["spec.tls"].Each(spec.tls(), [](const networkingv1::IngressTLS& tls, const Path& here) {
      here["hosts"].EachMatches(CheckHostPattern, tls.hosts());
      here["secretName"].EmptyOrMatches(CheckDnsSubdomain, tls.secret_name());
    });
    if (!spec.has_ingress_class_name()) return;
    at["spec.ingressClassName"].Matches(CheckDnsSubdomain, spec.ingress_class_name());
    const std::string* annotated = Lookup(ingress.metadata().annotations(), kClassAnnotation);
    if (old == nullptr && annotated != nullptr && *annotated != spec.ingress_class_name())
      at["annotations"][kClassAnnotation].Invalid(
          *annotated, "must match `ingressClassName` when both are specified");
  }
};

class ForIngressClasses final : public KindRules<IngressClass> {
 public:
  ForIngressClasses() : KindRules({.has_generation = true}) {}

 private:
  void Default(IngressClass& object) const override {
    if (object.spec().has_parameters() && !object.spec().parameters().has_scope())
      object.mutable_spec()->mutable_parameters()->set_scope("Cluster");
  }

  void Validate(const IngressClass& object, const IngressClass* old, const Context& /*context*/,
                const Path& at) const override {
    const std::string& controller = object.spec().controller();
    at["spec.controller"].PresentAndMatches(CheckDomainPath, controller);
    if (controller.size() > 250) at["spec.controller"].TooLong(250);
    if (old != nullptr) at["spec.controller"].Immutable(controller == old->spec().controller());
    if (object.spec().has_parameters())
      ValidateParameters(object.spec().parameters(), at["spec.parameters"]);
  }

  static void ValidateParameters(const networkingv1::IngressClassParametersReference& parameters,
                                 const Path& at) {
    ValidateReference(parameters, at);
    at["scope"].OneOf(parameters.scope(), {"Cluster", "Namespace"});
    if (parameters.scope() == "Namespace")
      at["namespace"].PresentAndMatches(CheckDnsLabel, parameters.namespace_());
    if (parameters.scope() == "Cluster" && parameters.has_namespace_())
      at["namespace"].Forbidden("may not be set when `scope` is 'Cluster'");
  }
};

}  // namespace

const Rules& IngressRules() { return Shared<ForIngresses>(); }
const Rules& IngressClassRules() { return Shared<ForIngressClasses>(); }

}  // namespace muster
