// Endpoints and EndpointSlices.
#include "store/base/string_map.h"
#include "store/base/text.h"
#include "store/codec/protobuf.h"
#include "store/rules/kinds.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/schema/proto/discovery_v1.pb.h"
#include "store/value/entries.h"
#include "store/value/ip.h"
#include "store/value/subnet.h"

namespace muster {
namespace {

using corev1::Endpoints;
using discoveryv1::EndpointSlice;

template <typename Port>
void ValidateProtocols(const Port& port, const Path& at) {
  at["protocol"].Protocol(port.protocol());
  if (port.has_app_protocol()) at["appProtocol"].Matches(CheckQualifiedName, port.app_protocol());
}

class ForEndpoints final : public KindRules<Endpoints> {
 public:
  ForEndpoints()
      : KindRules(
            {.is_created_by_update = true,
             .deprecation_warning =
                 "v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice"}) {}

 private:
  void Default(Endpoints& object) const override {
    for (corev1::EndpointSubset& subset : *object.mutable_subsets()) {
      for (auto& port : *subset.mutable_ports()) Fill(port.mutable_protocol(), "TCP");
    }
  }

  void Validate(const Endpoints& object, const Endpoints* /*old*/, const Context& /*context*/,
                const Path& at) const override {
    at["subsets"].Each(object.subsets(), ValidateSubset);
  }

  static void ValidateSubset(const corev1::EndpointSubset& subset, const Path& at) {
    if (subset.addresses().empty() && subset.not_ready_addresses().empty())
      at.Required("must specify `addresses` or `notReadyAddresses`");
    at["addresses"].Each(subset.addresses(), ValidateAddress);
    at["notReadyAddresses"].Each(subset.not_ready_addresses(), ValidateAddress);
    at["ports"].Each(subset.ports(), [&](const corev1::EndpointPort& port, const Path& here) {
      if (subset.ports_size() > 1 || !port.name().empty())
        here["name"].PresentAndMatches(CheckDnsLabel, port.name());
      here["port"].Port(port.port());
      ValidateProtocols(port, here);
    });
  }

  static void ValidateAddress(const corev1::EndpointAddress& address, const Path& at) {
    at["ip"].Matches(CheckRoutableIp, address.ip());
    at["hostname"].EmptyOrMatches(CheckDnsLabel, address.hostname());
    if (address.has_node_name()) at["nodeName"].Matches(CheckDnsSubdomain, address.node_name());
  }
};

class ForEndpointSlices final : public KindRules<EndpointSlice> {
 public:
  ForEndpointSlices() : KindRules({.has_generation = true}) {}

 private:
  void Default(EndpointSlice& slice) const override {
    for (discoveryv1::EndpointPort& port : *slice.mutable_ports()) {
      port.mutable_name();
      if (!port.has_protocol()) port.set_protocol("TCP");
    }
    for (auto& endpoint : *slice.mutable_endpoints()) endpoint.clear_deprecated_topology();
  }

  // The labels say which Service a slice is of, so a change of them is a new generation too.
  absl::Status Admit(EndpointSlice& slice, const EndpointSlice* old,
                     Context& /*context*/) const override {
    if (old != nullptr &&
        !std::ranges::equal(slice.metadata().labels(), old->metadata().labels(),
                            Equivalent<util::StringEntry>) &&
        std::ranges::equal(slice.ports(), old->ports(), Equivalent<discoveryv1::EndpointPort>) &&
        std::ranges::equal(slice.endpoints(), old->endpoints(), Equivalent<discoveryv1::Endpoint>))
      slice.mutable_metadata()->set_generation(slice.metadata().generation() + 1);
    return absl::OkStatus();
  }

  void Validate(const EndpointSlice& slice, const EndpointSlice* old, const Context& /*context*/,
                const Path& at) const override {
    at["addressType"].PresentAndOneOf(slice.address_type(), {"FQDN", "IPv4", "IPv6"});
    if (old != nullptr) at["addressType"].Immutable(slice.address_type() == old->address_type());
    at["endpoints"].FewEnough(slice.endpoints_size(), 1000);
    at["endpoints"].Each(slice.endpoints(), [&](const auto& endpoint, const Path& here) {
      ValidateEndpoint(endpoint, slice.address_type(), here);
    });
    at["ports"].FewEnough(slice.ports_size(), 20'000);
    ViewSet names;
    at["ports"].Each(slice.ports(), [&](const discoveryv1::EndpointPort& port, const Path& here) {
      here["name"].EmptyOrMatches(CheckDnsLabel, port.name());
      here["name"].Unique(names, port.name());
      ValidateProtocols(port, here);
    });
  }

  static void ValidateEndpoint(const discoveryv1::Endpoint& endpoint, std::string_view type,
                               const Path& at) {
    if (endpoint.addresses().empty()) at["addresses"].Required("must contain at least 1 address");
    at["addresses"].FewEnough(endpoint.addresses_size(), 100);
    at["addresses"].Each(endpoint.addresses(), [&](std::string_view address, const Path& here) {
      if (type == "FQDN") {
        if (address.ends_with('.')) address.remove_suffix(1);
        if (here.PresentAndMatches(CheckDnsSubdomain, address) && !Has(address, "."))
          here.Invalid(address, "should be a domain with at least two segments");
      } else if (IsOneOf(type, {"IPv4", "IPv6"}) && here.Matches(CheckRoutableIp, address) &&
                 IpVersion(address) != (type == "IPv4" ? 4 : 6)) {
        at["addresses"].Invalid(address, Concat("must be an ", type, " address"));
      }
    });
    if (endpoint.has_node_name()) at["nodeName"].Matches(CheckDnsSubdomain, endpoint.node_name());
    if (endpoint.has_hostname()) at["hostname"].Matches(CheckDnsLabel, endpoint.hostname());
    ValidateHints(endpoint.hints().for_zones(), CheckLabelValue, at["hints.forZones"]);
    ValidateHints(endpoint.hints().for_nodes(), CheckDnsSubdomain, at["hints.forNodes"]);
  }

  template <typename Hint>
  static void ValidateHints(const Repeated<Hint>& hints, NameCheck check, const Path& at) {
    at.FewEnough(hints.size(), 8);
    ViewSet names;
    at.Each(hints, [&](const Hint& hint, const Path& here) {
      here["name"].Unique(names, hint.name());
      here["name"].Matches(check, hint.name());
    });
  }
};

}  // namespace

const Rules& EndpointsRules() { return Shared<ForEndpoints>(); }
const Rules& EndpointSliceRules() { return Shared<ForEndpointSlices>(); }

}  // namespace muster
