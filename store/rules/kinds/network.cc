// NetworkPolicies, and the ranges and addresses of Services.
#include "store/codec/protobuf.h"
#include "store/rules/kinds.h"
#include "store/rules/metadata.h"
#include "store/schema/proto/networking_v1.pb.h"
#include "store/value/subnet.h"

namespace muster {
namespace {

using networkingv1::IPAddress;
using networkingv1::NetworkPolicy;
using networkingv1::ServiceCIDR;

void ValidatePort(const networkingv1::NetworkPolicyPort& port, const Path& at) {
  at["protocol"].Protocol(port.protocol());
  const bool is_number = port.has_port() && port.port().type() == 0;
  if (port.has_port())
    is_number ? at["port"].Port(port.port().int_val())
              : at["port"].Matches(CheckPortName, port.port().str_val());
  if (!port.has_end_port()) return;
  if (!is_number)
    return at["endPort"].Invalid(port.end_port(), "may only be specified when `port` is a number");
  at["endPort"].Between(port.end_port(), std::max(port.port().int_val(), 1), 65535);
}

void ValidateBlock(const networkingv1::IPBlock& block, const Path& at) {
  if (!at["cidr"].PresentAndMatches(CheckCidr, block.cidr())) return;
  const Subnet whole = *Subnet::Parse(block.cidr());
  at["except"].Each(block.except(), [&](const std::string& cidr, const Path& here) {
    if (!here.Matches(CheckCidr, cidr)) return;
    const Subnet part = *Subnet::Parse(cidr);
    if (!whole.Contains(part) || part.prefix_bits == whole.prefix_bits)
      here.Invalid(cidr, "must be a strict subset of `cidr`");
  });
}

void ValidatePeer(const networkingv1::NetworkPolicyPeer& peer, const Path& at) {
  ValidateSelector(peer.pod_selector(), at["podSelector"]);
  ValidateSelector(peer.namespace_selector(), at["namespaceSelector"]);
  const bool has_selector = peer.has_pod_selector() || peer.has_namespace_selector();
  if (peer.has_ip_block()) ValidateBlock(peer.ip_block(), at["ipBlock"]);
  if (peer.has_ip_block() && has_selector)
    at.Forbidden("may not specify both ipBlock and another peer");
  if (!peer.has_ip_block() && !has_selector) at.Required("must specify a peer");
}

class ForNetworkPolicies final : public KindRules<NetworkPolicy> {
 public:
  ForNetworkPolicies() : KindRules({.has_generation = true}) {}

 private:
  void Default(NetworkPolicy& policy) const override {
    auto& spec = *policy.mutable_spec();
    const auto default_ports = [](auto& rule) {
      for (auto& port : *rule.mutable_ports()) {
        if (!port.has_protocol()) port.set_protocol("TCP");
      }
    };
    std::ranges::for_each(*spec.mutable_ingress(), default_ports);
    std::ranges::for_each(*spec.mutable_egress(), default_ports);
    if (!spec.policy_types().empty()) return;
    spec.add_policy_types("Ingress");
    if (!spec.egress().empty()) spec.add_policy_types("Egress");
  }

  void Validate(const NetworkPolicy& policy, const NetworkPolicy* /*old*/,
                const Context& /*context*/, const Path& at) const override {
    const auto& spec = policy.spec();
    ValidateSelector(spec.pod_selector(), at["spec.podSelector"]);
    at["spec.ingress"].Each(spec.ingress(), [](const auto& rule, const Path& here) {
      here["ports"].Each(rule.ports(), ValidatePort);
      here["from"].Each(rule.from(), ValidatePeer);
    });
    at["spec.egress"].Each(spec.egress(), [](const auto& rule, const Path& here) {
      here["ports"].Each(rule.ports(), ValidatePort);
      here["to"].Each(rule.to(), ValidatePeer);
    });
    if (spec.policy_types_size() > 2)
      return at["spec.policyTypes"].Invalid("may not specify more than two policyTypes");
    at["spec.policyTypes"].Each(spec.policy_types(), [](const auto& type, const Path& here) {
      here.OneOf(type, {"Ingress", "Egress"});
    });
  }
};

// One address must not be taken twice under two spellings.
std::string_view CheckCanonicalIp(std::string_view text) {
  const auto address = Subnet::OfAddress(text);
  return address && address->Address() == text ? "" : "must be an IP address in its canonical form";
}

class ForIpAddresses final : public KindRules<IPAddress> {
 public:
  ForIpAddresses() : KindRules({.check_name = CheckCanonicalIp}) {}

 private:
  void Validate(const IPAddress& address, const IPAddress* old, const Context& /*context*/,
                const Path& root) const override {
    const Path at = root["spec.parentRef"];
    const networkingv1::ParentReference& parent = address.spec().parent_ref();
    if (old != nullptr) return void(at.Immutable(Equivalent(parent, old->spec().parent_ref())));
    if (!address.spec().has_parent_ref()) return at.Required();
    at["group"].EmptyOrMatches(CheckDnsSubdomain, parent.group());
    at["resource"].PresentAndMatches(CheckPathSegment, parent.resource());
    at["name"].PresentAndMatches(CheckPathSegment, parent.name());
    at["namespace"].Matches(CheckPathSegment, parent.namespace_());
  }
};

class ForServiceCidrs final : public KindRules<ServiceCIDR> {
  void Validate(const ServiceCIDR& object, const ServiceCIDR* old, const Context& /*context*/,
                const Path& root) const override {
    const Path at = root["spec.cidrs"];
    const auto& cidrs = object.spec().cidrs();
    if (old != nullptr && at.Immutable(cidrs.size() >= old->spec().cidrs_size())) {
      // A range of the other family may be added, but none changed.
      for (int i = 0; i < old->spec().cidrs_size(); ++i)
        at[i].Immutable(cidrs[i] == old->spec().cidrs(i));
    }
    if (old == nullptr && cidrs.empty()) return at.Required("at least one CIDR required");
    if (cidrs.size() > 2) return at.Invalid("may only hold up to 2 values");
    int previous_version = 0;
    at.Each(cidrs, [&](const std::string& cidr, const Path& here) {
      if (!here.Matches(CheckCidr, cidr)) return;
      const Subnet range = *Subnet::Parse(cidr);
      if (range.HasHostBits())
        here.Invalid(cidr, "must not have bits set beyond the prefix length");
      if (std::exchange(previous_version, range.version) == range.version)
        at.Invalid("may specify no more than one CIDR for each IP family");
    });
  }
};

}  // namespace

const Rules& NetworkPolicyRules() { return Shared<ForNetworkPolicies>(); }
const Rules& IPAddressRules() { return Shared<ForIpAddresses>(); }
const Rules& ServiceCIDRRules() { return Shared<ForServiceCidrs>(); }

}  // namespace muster
