#include <absl/container/flat_hash_set.h>

#include "store/base/string_map.h"
#include "store/rules/catalog.h"
#include "store/rules/kinds/service.h"
#include "store/state/index.h"

namespace muster {
namespace {

constexpr int32_t kFirstNodePort = 30000;
constexpr int32_t kLastNodePort = 32767;

// The state's index is the only record of what is taken, so nothing can leak or need repair.
class Allocator {
 public:
  Allocator(corev1::Service& service, Context& context, const Path& at)
      : spec_(*service.mutable_spec()),
        own_key_(KeyOf<corev1::Service>(service.metadata().namespace_(), service.metadata().name())
                     .ToString()),
        context_(context),
        at_(at) {}

  void AssignClusterIp() {
    if (spec_.type() == "ExternalName" || spec_.cluster_ip() == "None") return;
    const Ipv4Range range = context_.options().service_range;
    const std::string& asked = spec_.cluster_ip();
    if (asked.empty()) {
      // The first addresses are left for those who ask by number, such as the cluster's DNS.
      const uint64_t reserved = std::min<uint64_t>(range.size / 2, 16);
      const auto offset = Pick(reserved, range.size - 2, [&](uint64_t each) {
        return IsFree(HoldsClusterIp(FormatIpv4(range.first + each)));
      });
      if (!offset) return at_["clusterIPs"].Invalid("failed to allocate an IP: the range is full");
      spec_.set_cluster_ip(FormatIpv4(range.first + *offset));
      spec_.add_cluster_ips(spec_.cluster_ip());
      return;
    }
    const std::vector<ObjectPtr> holders = context_.WithTerm(HoldsClusterIp(asked));
    const uint32_t offset = ParseIpv4(asked).value_or(range.first) - range.first;
    if (!holders.empty()) {
      if (holders[0]->key != own_key_)
        at_["clusterIPs"].Invalid(asked, "failed to allocate IP: provided IP is already allocated");
    } else if (offset == 0 || offset >= range.size - 1) {
      at_["clusterIPs"].Invalid(asked,
                                "failed to allocate IP: the provided IP is not in the valid range");
    }
  }

  void AssignNodePorts() {
    if (!UsesNodePorts(spec_)) return;
    const bool is_automatic =
        spec_.type() == "NodePort" || spec_.allocate_load_balancer_node_ports();
    for (const auto& port : spec_.ports()) own_ports_.insert(port.node_port());
    own_ports_.insert(spec_.health_check_node_port());
    for (int i = 0; i < spec_.ports_size(); ++i) {
      corev1::ServicePort& port = *spec_.mutable_ports(i);
      if (port.node_port() != 0 || is_automatic)
        port.set_node_port(NodePort(port.node_port(), at_["ports"][i]["nodePort"]));
    }
    if (NeedsHealthCheckPort(spec_))
      spec_.set_health_check_node_port(
          NodePort(spec_.health_check_node_port(), at_["healthCheckNodePort"]));
  }

 private:
  int32_t NodePort(int32_t asked, const Path& at) {
    if (asked != 0) {
      if (at.Between(asked, kFirstNodePort, kLastNodePort) && !IsFree(HoldsNodePort(asked)))
        at.Invalid(asked, "provided port is already allocated");
      return asked;
    }
    const auto is_available = [&](uint64_t each) {
      return own_ports_.insert(static_cast<int32_t>(each)).second &&
             IsFree(HoldsNodePort(static_cast<int32_t>(each)));
    };
    const auto port =
        are_ports_used_up_ ? std::nullopt : Pick(kFirstNodePort, kLastNodePort, is_available);
    are_ports_used_up_ = !port;
    if (!port) at.Invalid("failed to allocate a nodePort: the range is full");
    return static_cast<int32_t>(port.value_or(0));
  }

  // Starts at random, so that writes prepared at the same time rarely pick the same.
  template <typename IsAvailable>
  std::optional<uint64_t> Pick(uint64_t first, uint64_t last, IsAvailable is_available) {
    const uint64_t count = last - first + 1;
    const uint64_t start = context_.random().Below(count);
    for (uint64_t i = 0; i < count; ++i) {
      if (const uint64_t each = first + (start + i) % count; is_available(each)) return each;
    }
    return std::nullopt;
  }

  bool IsFree(std::string term) {
    return std::ranges::all_of(context_.WithTerm(std::move(term)),
                               [&](const ObjectPtr& holder) { return holder->key == own_key_; });
  }

  corev1::ServiceSpec& spec_;
  std::string own_key_;
  Context& context_;
  const Path& at_;
  absl::flat_hash_set<int32_t> own_ports_;
  bool are_ports_used_up_ = false;
};

// An update that leaves an allocation out keeps it, and one that no longer needs it gives it up.
void Inherit(corev1::ServiceSpec& spec, const corev1::ServiceSpec& old) {
  if (spec.type() != "ExternalName") {
    Fill(spec.mutable_cluster_ip(), old.cluster_ip());
  } else if (spec.cluster_ip() == old.cluster_ip()) {
    spec.clear_cluster_ip();
    spec.clear_cluster_ips();
    spec.clear_ip_families();
    spec.clear_ip_family_policy();
  }
  StringMap<int32_t> node_ports;
  for (const corev1::ServicePort& port : old.ports())
    node_ports.emplace(port.name(), port.node_port());
  for (corev1::ServicePort& port : *spec.mutable_ports()) {
    const auto before = node_ports.find(port.name());
    if (before == node_ports.end()) continue;
    if (UsesNodePorts(spec) && port.node_port() == 0) port.set_node_port(before->second);
    if (!UsesNodePorts(spec) && port.node_port() == before->second) port.clear_node_port();
  }
  if (NeedsHealthCheckPort(spec)) {
    if (spec.health_check_node_port() == 0)
      spec.set_health_check_node_port(old.health_check_node_port());
  } else if (spec.health_check_node_port() == old.health_check_node_port()) {
    spec.clear_health_check_node_port();
  }
  if (old.type() == "LoadBalancer" && spec.type() != "LoadBalancer") {
    spec.clear_allocate_load_balancer_node_ports();
    if (spec.load_balancer_class() == old.load_balancer_class()) spec.clear_load_balancer_class();
  }
  if (IsExternal(old) && !IsExternal(spec) &&
      spec.external_traffic_policy() == old.external_traffic_policy())
    spec.clear_external_traffic_policy();
}

}  // namespace

absl::Status AllocateAddresses(corev1::Service& service, const corev1::Service* old,
                               Context& context) {
  corev1::ServiceSpec& spec = *service.mutable_spec();
  if (old != nullptr) Inherit(spec, old->spec());
  if (spec.cluster_ips().empty() && !spec.cluster_ip().empty())
    spec.add_cluster_ips(spec.cluster_ip());
  if (!spec.cluster_ips().empty()) Fill(spec.mutable_cluster_ip(), spec.cluster_ips(0));
  if (spec.type() != "ExternalName") {
    Fill(spec.mutable_ip_family_policy(), "SingleStack");
    if (spec.ip_families().empty()) spec.add_ip_families("IPv4");
  }

  std::vector<Cause> causes;
  const Path root(causes);
  const Path at = root["spec"];
  Allocator allocator(service, context, at);
  allocator.AssignClusterIp();
  allocator.AssignNodePorts();
  return causes.empty() ? absl::OkStatus()
                        : Invalid({"", "Service", service.metadata().name()}, causes);
}

}  // namespace muster
