#include "controller/network/backends.h"
#include "controller/network/network.h"
#include "store/codec/protobuf.h"
#include "store/state/index.h"

namespace muster {
namespace {

using corev1::Endpoints;
using corev1::Service;

constexpr std::string_view kManagerLabel = "endpoints.kubernetes.io/managed-by";
constexpr std::string_view kManager = "endpoint-controller";
constexpr std::string_view kOverCapacity = "endpoints.kubernetes.io/over-capacity";
constexpr size_t kMostAddresses = 1000;

template <typename T>
std::string Namesake(const Object& object) {
  const Key key = Key::Parse(object.key);
  return KeyOf<T>(key.namespace_name, key.name).ToString();
}

void Fill(Endpoints& endpoints, const Service& service, std::vector<Backend> backends) {
  const bool takes_all = service.spec().publish_not_ready_addresses();
  std::erase_if(backends, [&](const Backend& each) {
    return (each.is_terminating && !takes_all) ||
           (each.ports.empty() && !service.spec().ports().empty());
  });
  Labels* annotations = endpoints.mutable_metadata()->mutable_annotations();
  EraseKey(annotations, kOverCapacity);
  if (backends.size() > kMostAddresses) {
    std::ranges::stable_partition(backends, &Backend::is_serving);
    backends.resize(kMostAddresses);
    Slot(annotations, kOverCapacity) = "truncated";
  }
  std::ranges::stable_sort(backends, {}, [](const Backend& each) { return each.address.ip(); });

  // The ports that the same pods serve share a subset.
  using Servers = std::vector<const Backend*>;
  std::map<std::string, Servers> by_port;
  for (const Backend& backend : backends) {
    if (backend.ports.empty()) by_port[""].push_back(&backend);
    for (const auto& port : backend.ports) by_port[port.SerializeAsString()].push_back(&backend);
  }
  std::map<Servers, EndpointPorts> by_servers;
  for (const auto& [port, servers] : by_port) {
    EndpointPorts& ports = by_servers[servers];
    if (!port.empty()) *ports.Add() = Parse<corev1::EndpointPort>(port);
  }
  endpoints.clear_subsets();
  for (const auto& [servers, ports] : by_servers) {
    corev1::EndpointSubset& subset = *endpoints.add_subsets();
    *subset.mutable_ports() = ports;
    for (const Backend* each : servers) {
      *(takes_all || each->is_serving ? subset.add_addresses() : subset.add_not_ready_addresses()) =
          each->address;
    }
  }
}

class EndpointsKeeper final : public BackendWatcher {
 public:
  explicit EndpointsKeeper(std::string_view name) : BackendWatcher(name, kManager) {}

 private:
  void NoticeOther(const Event& event, const State& state) override {
    const Object& object = *event.object;
    if (object.Is(kServices) && event.after() == nullptr) {
      std::string key = Namesake<Endpoints>(object);
      Wake(key);
      if (state.Find(key) != nullptr) bereft_.insert(std::move(key));
    } else if (object.Is(ResourceOf<Endpoints>().storage_name)) {
      if (event.after() == nullptr) bereft_.erase(object.key);
      if (event.actor.IsController(name())) return;
      Wake(Namesake<Service>(object));
      Wake(object.key);
    }
  }

  Plan Reconcile(const Object& object, const State& state, Moment /*now*/) override {
    if (object.Is(kServices)) return Keep(object, state);
    if (state.Find(Namesake<Service>(object)) != nullptr) {
      bereft_.erase(object.key);
    } else if (bereft_.contains(object.key) || object.metadata().Label(kManagerLabel) == kManager) {
      return {.writes = {DeleteRequest(object)}};
    }
    return {};
  }

  Plan Keep(const Object& object, const State& state) {
    const auto service = Parse<Service>(object.bytes);
    if (!HasSelector(service)) return {};
    const ObjectPtr& stored = state.Find(Namesake<Endpoints>(object));
    const Endpoints before =
        stored != nullptr ? Parse<Endpoints>(stored->Versioned()) : Endpoints();
    Endpoints endpoints = before;
    metav1::ObjectMeta& metadata = *endpoints.mutable_metadata();
    metadata.set_name(service.metadata().name());
    metadata.set_namespace_(service.metadata().namespace_());
    *metadata.mutable_labels() = LabelsBehind(service);
    Slot(metadata.mutable_labels(), kManagerLabel) = kManager;
    const auto& families = service.spec().ip_families();
    Plan plan;
    Fill(endpoints, service,
         BackendsOf(object, service, !families.empty() && families[0] == "IPv6" ? 6 : 4, state,
                    plan));
    if (!Equivalent(before, endpoints))
      plan.writes.push_back(stored != nullptr ? UpdateRequest(endpoints)
                                              : CreateRequest(endpoints));
    return plan;
  }

  StringSet bereft_;  // Those whose Service has been deleted.
};

}  // namespace

std::unique_ptr<Controller> MakeEndpointsController(std::string_view name) {
  return std::make_unique<EndpointsKeeper>(name);
}

}  // namespace muster
