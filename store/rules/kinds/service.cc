#include "store/rules/kinds/service.h"

#include "store/base/string_map.h"
#include "store/base/text.h"
#include "store/rules/kinds.h"
#include "store/rules/metadata.h"
#include "store/value/subnet.h"

namespace muster {
namespace {

using corev1::Service;
using corev1::ServiceSpec;

void ValidatePorts(const ServiceSpec& spec, const Path& at) {
  if (spec.ports().empty() && spec.cluster_ip() != "None" && spec.type() != "ExternalName")
    at.Required();
  StringSet seen;
  at.Each(spec.ports(), [&](const corev1::ServicePort& port, const Path& here) {
    const auto require_unique = [&](std::string_view what, const std::string& value,
                                    const Path& field) {
      if (!seen.insert(Concat(what, value)).second) field.Duplicate(value);
    };
    if ((spec.ports_size() > 1 || !port.name().empty()) &&
        here["name"].PresentAndMatches(CheckDnsLabel, port.name()))
      require_unique("name", port.name(), here["name"]);
    here["port"].Port(port.port());
    here["protocol"].Protocol(port.protocol());
    if (port.has_app_protocol())
      here["appProtocol"].Matches(CheckQualifiedName, port.app_protocol());
    port.target_port().type() == 0
        ? here["targetPort"].Port(port.target_port().int_val())
        : here["targetPort"].Matches(CheckPortName, port.target_port().str_val());
    require_unique("port", fmt::format("{}/{}", port.port(), port.protocol()), here);
    if (port.node_port() == 0) return;
    require_unique("node", fmt::format("{}/{}", port.node_port(), port.protocol()),
                   here["nodePort"]);
    if (!UsesNodePorts(spec))
      here["nodePort"].Forbidden(
          Concat("may not be used when `type` is '", Shortened(spec.type(), 64), "'"));
  });
}

void ValidateAddresses(const ServiceSpec& spec, const Service* old, const Path& at) {
  at["externalIPs"].EachMatches(CheckRoutableIp, spec.external_ips());
  if (spec.type() == "ExternalName") {
    std::string_view name = spec.external_name();
    if (name.ends_with('.')) name.remove_suffix(1);
    at["externalName"].PresentAndMatches(CheckDnsSubdomain, name);
    constexpr std::string_view kWhy = "may not be set for ExternalName services";
    if (!spec.cluster_ips().empty()) at["clusterIPs"].Forbidden(kWhy);
    if (!spec.ip_families().empty()) at["ipFamilies"].Forbidden(kWhy);
    if (spec.has_ip_family_policy()) at["ipFamilyPolicy"].Forbidden(kWhy);
    return;
  }
  if (spec.cluster_ips_size() != 1 || spec.cluster_ips(0) != spec.cluster_ip())
    at["clusterIPs"].Invalid("must hold `clusterIP` and nothing else");
  if (spec.cluster_ip() == "None" && UsesNodePorts(spec))
    at["clusterIPs[0]"].Invalid("None", Concat("may not be used for ", spec.type(), " services"));
  if (old != nullptr && !IsOneOf(old->spec().cluster_ip(), {"", spec.cluster_ip()}))
    at["clusterIPs[0]"].Invalid(spec.cluster_ip(), "may not change once set");
  at["ipFamilies"].Each(spec.ip_families(), [](const auto& family, const Path& here) {
    if (family != "IPv4") here.Invalid(family, "not configured on this cluster");
  });
  if (at["ipFamilyPolicy"].OneOf(spec.ip_family_policy(),
                                 {"PreferDualStack", "RequireDualStack", "SingleStack"}) &&
      spec.ip_family_policy() == "RequireDualStack") {
    at["ipFamilyPolicy"].Invalid(spec.ip_family_policy(),
                                 "this cluster is not configured for dual-stack services");
  }
}

void ValidateBalancer(const ServiceSpec& spec, const Service* old, const Path& at) {
  const Path ranges_at = at["LoadBalancerSourceRanges"];  // As Kubernetes spells it in errors.
  if (spec.type() != "LoadBalancer") {
    constexpr std::string_view kWhy = "may only be used when `type` is 'LoadBalancer'";
    if (!spec.load_balancer_source_ranges().empty()) ranges_at.Forbidden(kWhy);
    if (spec.has_load_balancer_class()) at["loadBalancerClass"].Forbidden(kWhy);
    if (spec.has_allocate_load_balancer_node_ports())
      at["allocateLoadBalancerNodePorts"].Forbidden(kWhy);
    return;
  }
  ranges_at.Each(spec.load_balancer_source_ranges(),
                 [](const auto& cidr, const Path& here) { here.Matches(CheckCidr, Trim(cidr)); });
  if (spec.has_load_balancer_class())
    at["loadBalancerClass"].Matches(CheckQualifiedName, spec.load_balancer_class());
  if (old != nullptr && old->spec().type() == "LoadBalancer")
    at["loadBalancerClass"].Immutable(spec.load_balancer_class() ==
                                      old->spec().load_balancer_class());
}

void ValidateIngress(const Service& service, const Path& at) {
  const auto& points = service.status().load_balancer().ingress();
  if (!points.empty() && service.spec().type() != "LoadBalancer")
    return at.Forbidden("may only be used when `spec.type` is 'LoadBalancer'");
  at.Each(points, [](const corev1::LoadBalancerIngress& point, const Path& here) {
    here["ip"].EmptyOrMatches(CheckIp, point.ip());
    here["hostname"].EmptyOrMatches(CheckDnsSubdomain, point.hostname());
    if (!point.ip().empty()) {
      here["ipMode"].OneOf(point.ip_mode(), {"Proxy", "VIP"});
    } else if (point.has_ip_mode()) {
      here["ipMode"].Forbidden("may not be specified when `ip` is not set");
    }
  });
}

class ForServices final : public KindRules<Service> {
 public:
  ForServices()
      : KindRules({.check_name = CheckServiceName,
                   .is_created_by_update = true,
                   .delete_returns_object = true}) {}

 private:
  void Default(Service& service) const override {
    ServiceSpec& spec = *service.mutable_spec();
    Fill(spec.mutable_type(), "ClusterIP");
    Fill(spec.mutable_session_affinity(), "None");
    if (spec.session_affinity() == "None") {
      spec.clear_session_affinity_config();
    } else if (!spec.session_affinity_config().client_ip().has_timeout_seconds()) {
      spec.mutable_session_affinity_config()->mutable_client_ip()->set_timeout_seconds(10800);
    }
    for (corev1::ServicePort& port : *spec.mutable_ports()) {
      Fill(port.mutable_protocol(), "TCP");
      if (port.target_port().int_val() == 0 && port.target_port().str_val().empty()) {
        port.clear_target_port();
        port.mutable_target_port()->set_int_val(port.port());
      }
    }
    if (IsExternal(spec)) Fill(spec.mutable_external_traffic_policy(), "Cluster");
    spec.type() == "ExternalName" ? spec.clear_internal_traffic_policy()
                                  : Fill(spec.mutable_internal_traffic_policy(), "Cluster");
    if (spec.type() != "LoadBalancer") return;
    if (!spec.has_allocate_load_balancer_node_ports())
      spec.set_allocate_load_balancer_node_ports(true);
    for (auto& point : *service.mutable_status()->mutable_load_balancer()->mutable_ingress()) {
      if (!point.ip().empty()) Fill(point.mutable_ip_mode(), "VIP");
    }
  }

  absl::Status Admit(Service& service, const Service* old, Context& context) const override {
    if (old != nullptr && old->spec().type() != service.spec().type())
      service.mutable_status()->clear_load_balancer();
    return AllocateAddresses(service, old, context);
  }

  void Validate(const Service& service, const Service* old, const Context& context,
                const Path& root) const override {
    if (context.subresource() == "status")
      return ValidateIngress(service, root["status.loadBalancer.ingress"]);
    const ServiceSpec& spec = service.spec();
    const Path at = root["spec"];
    at["type"].OneOf(spec.type(), {"ClusterIP", "ExternalName", "LoadBalancer", "NodePort"});
    at["sessionAffinity"].OneOf(spec.session_affinity(), {"ClientIP", "None"});
    if (spec.has_session_affinity_config())
      at["sessionAffinityConfig.clientIP.timeoutSeconds"].Between(
          spec.session_affinity_config().client_ip().timeout_seconds(), 1, 86400);
    if (IsExternal(spec)) {
      at["externalTrafficPolicy"].OneOf(spec.external_traffic_policy(), {"Cluster", "Local"});
    } else if (!spec.external_traffic_policy().empty()) {
      at["externalTrafficPolicy"].Invalid(spec.external_traffic_policy(),
                                          "may only be set for externally-accessible services");
    }
    if (spec.has_traffic_distribution())
      at["trafficDistribution"].OneOf(spec.traffic_distribution(),
                                      {"PreferClose", "PreferSameZone", "PreferSameNode"});
    if (spec.has_internal_traffic_policy())
      at["internalTrafficPolicy"].OneOf(spec.internal_traffic_policy(), {"Cluster", "Local"});
    if (spec.health_check_node_port() != 0 && !NeedsHealthCheckPort(spec)) {
      at["healthCheckNodePort"].Invalid(
          spec.health_check_node_port(),
          "may only be set when `type` is 'LoadBalancer' and `externalTrafficPolicy` is 'Local'");
    }
    ValidateLabels(spec.selector(), at["selector"]);
    ValidatePorts(spec, at["ports"]);
    ValidateAddresses(spec, old, at);
    ValidateBalancer(spec, old, at);
  }
};

}  // namespace

const Rules& ServiceRules() { return Shared<ForServices>(); }

}  // namespace muster
