// Nodes and load balancers, whose simulation is little more than an address.
#include "controller/runtime/reconciler.h"
#include "controller/simulation/address_pool.h"
#include "controller/simulation/host_address.h"
#include "controller/simulation/simulation.h"
#include "store/codec/protobuf.h"
#include "store/rules/conditions.h"
#include "store/state/index.h"

namespace muster {
namespace {

using corev1::Service;

// Both are reserved, so that a client which dials an address reaches nobody's machine.
constexpr Ipv4Range kNodeRange{.first = 0xC6120000, .size = 1 << 17};      // 198.18.0.0/15
constexpr Ipv4Range kBalancerRange{.first = 0xF0000000, .size = 1 << 20};  // 240.0.0.0/12

class NodeSimulator final : public Reconciler {
 public:
  using Reconciler::Reconciler;

 private:
  void Notice(const Event& event, const State& /*state*/) override {
    if (!event.object->Is(kNodes)) return;
    addresses_.Observe(event);
    Wake(event.object->key);
  }

  Plan Reconcile(const Object& object, const State& /*state*/, Moment now) override {
    auto node = Parse<corev1::Node>(object.Versioned());
    corev1::NodeStatus& status = *node.mutable_status();
    const bool is_ready = IsTrue(status.conditions(), "Ready");
    const std::optional<std::string> address =
        HostAddressOf(object.bytes).empty() ? addresses_.NextFree(kNodeRange) : std::nullopt;
    if (is_ready && !address) return {};
    if (!is_ready) {
      SetCondition(status.mutable_conditions(),
                   {"Ready", "True", "Simulated", "Muster plays this node's kubelet"}, now.wall);
    }
    if (address) {
      EraseIf(status.mutable_addresses(),
              [](const corev1::NodeAddress& each) { return each.type() == kInternalIp; });
      corev1::NodeAddress& entry = *status.add_addresses();
      entry.set_type(std::string(kInternalIp));
      entry.set_address(*address);
    }
    return {.writes = {UpdateRequest(node, "status")}};
  }

  AddressPool addresses_{HostAddressOf};
};

std::string_view BalancerAddressOf(std::string_view service) {
  return BytesAt(service,
                 {Service::kStatusFieldNumber, corev1::ServiceStatus::kLoadBalancerFieldNumber,
                  corev1::LoadBalancerStatus::kIngressFieldNumber,
                  corev1::LoadBalancerIngress::kIpFieldNumber});
}

class LoadBalancerSimulator final : public Reconciler {
 public:
  using Reconciler::Reconciler;

 private:
  void Notice(const Event& event, const State& /*state*/) override {
    const Object& object = *event.object;
    if (!object.Is(kServices)) return;
    addresses_.Observe(event);
    if (BytesAt(object.bytes, {Service::kSpecFieldNumber, corev1::ServiceSpec::kTypeFieldNumber}) ==
        "LoadBalancer")
      Wake(object.key);
  }

  Plan Reconcile(const Object& object, const State& /*state*/, Moment /*now*/) override {
    auto service = Parse<Service>(object.Versioned());
    if (service.spec().type() != "LoadBalancer" || service.spec().has_load_balancer_class() ||
        !service.status().load_balancer().ingress().empty())
      return {};
    const std::string& wish = service.spec().load_balancer_ip();
    const std::optional<std::string> address =
        ParseIpv4(wish) && !addresses_.IsHeld(wish) ? wish : addresses_.NextFree(kBalancerRange);
    if (!address) return {};
    service.mutable_status()->mutable_load_balancer()->add_ingress()->set_ip(*address);
    return {.writes = {UpdateRequest(service, "status")}};
  }

  AddressPool addresses_{BalancerAddressOf};
};

}  // namespace

std::unique_ptr<Controller> MakeNodeSimulator(std::string_view name) {
  return std::make_unique<NodeSimulator>(name);
}

std::unique_ptr<Controller> MakeLoadBalancerSimulator(std::string_view name) {
  return std::make_unique<LoadBalancerSimulator>(name);
}

}  // namespace muster
