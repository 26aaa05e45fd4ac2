// The printers for Services and the kinds that route to them.
#include <absl/container/btree_set.h>

#include "apiserver/table/cells.h"
#include "store/schema/proto/discovery_v1.pb.h"
#include "store/schema/proto/networking_v1.pb.h"

namespace muster {
namespace {

Cells ServiceCells(const corev1::Service& service, WallTime now) {
  const corev1::ServiceSpec& spec = service.spec();
  std::vector<std::string> external;
  for (const auto& ingress : service.status().load_balancer().ingress())
    external.push_back(ingress.ip().empty() ? ingress.hostname() : ingress.ip());
  external.insert(external.end(), spec.external_ips().begin(), spec.external_ips().end());
  if (spec.type() == "ExternalName") external = {spec.external_name()};
  if (spec.type() == "LoadBalancer" && external.empty()) external = {"<pending>"};
  const std::string ports = JoinEach(spec.ports(), [](const corev1::ServicePort& port) {
    return fmt::format("{}{}/{}", port.port(),
                       port.node_port() > 0 ? fmt::format(":{}", port.node_port()) : "",
                       port.protocol());
  });
  return {service.metadata().name(),    spec.type(),   OrNone(spec.cluster_ip()),
          OrNone(Join(external, ",")),  OrNone(ports), AgeOf(service, now),
          SelectorCell(spec.selector())};
}

Cells EndpointsCells(const corev1::Endpoints& endpoints, WallTime now) {
  ShortList list;
  for (const corev1::EndpointSubset& subset : endpoints.subsets()) {
    if (subset.ports().empty()) {
      for (const auto& address : subset.addresses()) list.Add(address.ip());
    }
    for (const corev1::EndpointPort& port : subset.ports()) {
      int shown = 0;  // The rest are only counted, as there are ports times addresses of them.
      for (; shown < subset.addresses_size() && !list.is_full(); ++shown) {
        const std::string& ip = subset.addresses(shown).ip();
        list.Add(fmt::format("{}:{}", Has(ip, ":") ? Concat("[", ip, "]") : ip, port.port()));
      }
      list.Skip(subset.addresses_size() - shown);
    }
  }
  return {endpoints.metadata().name(), endpoints.subsets().empty() ? "<none>" : list.ToString(),
          AgeOf(endpoints, now)};
}

Cells SliceCells(const discoveryv1::EndpointSlice& slice, WallTime now) {
  ShortList ports;
  for (const discoveryv1::EndpointPort& port : slice.ports())
    ports.Add(port.has_port() ? std::to_string(port.port()) : port.name());
  ShortList addresses;
  for (const discoveryv1::Endpoint& endpoint : slice.endpoints()) {
    for (const std::string& address : endpoint.addresses()) addresses.Add(address);
  }
  return {slice.metadata().name(), slice.address_type(), OrUnset(ports.ToString()),
          OrUnset(addresses.ToString()), AgeOf(slice, now)};
}

Cells IngressCells(const networkingv1::Ingress& ingress, WallTime now) {
  const networkingv1::IngressSpec& spec = ingress.spec();
  ShortList hosts;
  for (const networkingv1::IngressRule& rule : spec.rules()) {
    if (!rule.host().empty()) hosts.Add(rule.host());
  }
  const std::string host_list = hosts.ToString();
  absl::btree_set<std::string_view> addresses;
  for (const auto& point : ingress.status().load_balancer().ingress())
    addresses.insert(point.ip().empty() ? point.hostname() : point.ip());
  addresses.erase("");
  return {ingress.metadata().name(),
          OrNone(spec.ingress_class_name()),
          host_list.empty() ? "*" : host_list,
          Join(addresses, ","),
          spec.tls().empty() ? "80" : "80, 443",
          AgeOf(ingress, now)};
}

std::string ParametersOf(const networkingv1::IngressClassSpec& spec) {
  if (!spec.has_parameters()) return "<none>";
  const auto& target = spec.parameters();
  return Concat(target.kind(), target.has_api_group() ? "." : "", target.api_group(), "/",
                target.name());
}

std::string Spelled(const networkingv1::ParentReference& parent) {
  return Concat(Lower(parent.resource()), parent.group().empty() ? "" : ".", parent.group(),
                parent.namespace_().empty() ? "" : "/", parent.namespace_(), "/", parent.name());
}

}  // namespace

std::vector<Printer> NetworkPrinters() {
  return {
      For<corev1::Service>("Name,Type,Cluster-IP,External-IP,Port(s),Age,Selector*", ServiceCells),
      For<corev1::Endpoints>("Name,Endpoints,Age", EndpointsCells),
      For<discoveryv1::EndpointSlice>("Name,AddressType,Ports,Endpoints,Age", SliceCells),
      For<networkingv1::Ingress>("Name,Class,Hosts,Address,Ports,Age", IngressCells),
      For<networkingv1::IngressClass>("Name,Controller,Parameters,Age",
                                      [](const auto& it, WallTime now) -> Cells {
                                        return {it.metadata().name(), it.spec().controller(),
                                                ParametersOf(it.spec()), AgeOf(it, now)};
                                      }),
      For<networkingv1::NetworkPolicy>(
          "Name,Pod-Selector,Age",
          [](const auto& it, WallTime now) -> Cells {
            return {it.metadata().name(), SelectorCell(it.spec().pod_selector()), AgeOf(it, now)};
          }),
      For<networkingv1::IPAddress>("Name,ParentRef",
                                   [](const auto& it, WallTime) -> Cells {
                                     return {it.metadata().name(), Spelled(it.spec().parent_ref())};
                                   }),
      For<networkingv1::ServiceCIDR>(
          "Name,CIDRs,Age",
          [](const auto& it, WallTime now) -> Cells {
            return {it.metadata().name(), Join(it.spec().cidrs(), ","), AgeOf(it, now)};
          }),
  };
}

}  // namespace muster
