#include "controller/network/network.h"
#include "controller/network/slices.h"
#include "store/codec/protobuf.h"
#include "store/state/index.h"
#include "store/state/metadata_fields.h"
#include "store/value/well_known.h"

namespace muster {
namespace {

using corev1::Endpoints;
using corev1::Service;

constexpr std::string_view kKeeper = "endpointslice-controller.k8s.io";
constexpr std::string_view kMirror = "endpointslicemirroring-controller.k8s.io";

void AddHints(discoveryv1::Endpoint& endpoint, std::string_view distribution,
              const std::string& node) {
  if (!endpoint.conditions().ready() || distribution.empty()) return;
  if (endpoint.has_zone()) endpoint.mutable_hints()->add_for_zones()->set_name(endpoint.zone());
  if (distribution == "PreferSameNode") endpoint.mutable_hints()->add_for_nodes()->set_name(node);
}

class SliceKeeper final : public BackendWatcher {
 public:
  explicit SliceKeeper(std::string_view name) : BackendWatcher(name, "endpoint-slice-controller") {}

 private:
  void NoticeOther(const Event& event, const State& state) override {
    const Object& object = *event.object;
    if (event.actor.IsController(name())) return;
    if (const std::string service = KeeperOfSlice(object, kKeeper, kServices); !service.empty())
      Wake(service);
    if (!object.Is(kNodes) ||
        (event.type == EventType::kModified &&
         event.before->metadata().Label(kZoneLabel) == object.metadata().Label(kZoneLabel)))
      return;
    for (const ObjectPtr& pod : state.ListTerm(PodsOnNode(object.name()))) WakeServicesOf(*pod);
  }

  Plan Reconcile(const Object& object, const State& state, Moment /*now*/) override {
    constexpr int kMostPerSlice = 100;
    if (object.metadata().is_terminating()) return {};
    const auto service = Parse<Service>(object.bytes);
    Plan plan;
    SlicePacker packer(object, kKeeper, LabelsBehind(service), kMostPerSlice);
    for (const std::string& family : service.spec().ip_families()) {
      if (!HasSelector(service)) break;
      for (const Backend& backend :
           BackendsOf(object, service, family == "IPv6" ? 6 : 4, state, plan))
        Add(backend, service.spec(), state, packer);
      packer.KeepPlace(family);
    }
    std::move(packer).PlanWrites(state, plan);
    return plan;
  }

  static void Add(const Backend& backend, const corev1::ServiceSpec& spec, const State& state,
                  SlicePacker& packer) {
    const ObjectPtr& node = state.Find(Key{kNodes, "", backend.address.node_name()}.ToString());
    if (node == nullptr && !spec.publish_not_ready_addresses()) return;
    discoveryv1::Endpoint endpoint;
    discoveryv1::EndpointConditions& conditions = *endpoint.mutable_conditions();
    conditions.set_ready(spec.publish_not_ready_addresses() ||
                         (backend.is_serving && !backend.is_terminating));
    conditions.set_serving(backend.is_serving);
    conditions.set_terminating(backend.is_terminating);
    if (const auto zone = node != nullptr ? node->metadata().Label(kZoneLabel) : std::nullopt)
      endpoint.set_zone(std::string(*zone));
    AddHints(endpoint, spec.traffic_distribution(), backend.address.node_name());
    packer.Add(backend.address, backend.ports, std::move(endpoint));
  }
};

class Mirror final : public Reconciler {
 public:
  using Reconciler::Reconciler;

 private:
  void Notice(const Event& event, const State& /*state*/) override {
    const Object& object = *event.object;
    const std::string_view endpoints = ResourceOf<Endpoints>().storage_name;
    if (event.actor.IsController(name())) return;
    if (object.Is(kServices) || object.Is(endpoints)) {
      Wake(Key{endpoints, object.metadata().namespace_name(), object.name()}.ToString());
    } else if (const std::string source = KeeperOfSlice(object, kMirror, endpoints);
               !source.empty()) {
      Wake(source);
    }
  }

  Plan Reconcile(const Object& object, const State& state, Moment /*now*/) override {
    constexpr int kMostPerSlice = 1000;
    const ObjectPtr& service =
        state.Find(Key{kServices, object.metadata().namespace_name(), object.name()}.ToString());
    const bool mirrors = service != nullptr &&
                         Parse<Service>(service->bytes).spec().selector().empty() &&
                         object.metadata().Label(kSkipMirrorLabel) != "true" &&
                         AnnotationOf(object, "control-plane.alpha.kubernetes.io/leader").empty();
    const auto endpoints = Parse<Endpoints>(mirrors ? std::string_view(object.bytes) : "");
    SlicePacker packer(object, kMirror, endpoints.metadata().labels(), kMostPerSlice);
    for (const corev1::EndpointSubset& subset : endpoints.subsets()) {
      for (const auto* addresses : {&subset.addresses(), &subset.not_ready_addresses()}) {
        discoveryv1::Endpoint rest;
        rest.mutable_conditions()->set_ready(addresses == &subset.addresses());
        for (const auto& address : *addresses) packer.Add(address, subset.ports(), rest);
      }
    }
    Plan plan;
    std::move(packer).PlanWrites(state, plan);
    return plan;
  }
};

}  // namespace

std::unique_ptr<Controller> MakeEndpointSliceController(std::string_view name) {
  return std::make_unique<SliceKeeper>(name);
}

std::unique_ptr<Controller> MakeEndpointsMirror(std::string_view name) {
  return std::make_unique<Mirror>(name);
}

}  // namespace muster
