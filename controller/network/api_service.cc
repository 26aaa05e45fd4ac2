#include "controller/network/backends.h"
#include "controller/network/network.h"
#include "store/codec/protobuf.h"
#include "store/schema/proto/discovery_v1.pb.h"
#include "store/state/index.h"

namespace muster {
namespace {

constexpr const char* kHome = "default";
constexpr const char* kName = "kubernetes";

// Has the object of that kind be as `complete` leaves it.
template <typename T, typename Complete>
void Keep(const State& state, Plan& plan, Complete complete) {
  const ObjectPtr& stored = state.Find(KeyOf<T>(kHome, kName).ToString());
  const T before = stored != nullptr ? Parse<T>(stored->Versioned()) : T();
  T object = before;
  object.mutable_metadata()->set_namespace_(kHome);
  object.mutable_metadata()->set_name(kName);
  complete(object, object.mutable_metadata()->mutable_labels());
  if (!Equivalent(before, object))
    plan.writes.push_back(stored != nullptr ? UpdateRequest(object) : CreateRequest(object));
}

template <typename Port>
Port& OnlyPort(Repeated<Port>* ports, int32_t number) {
  ports->Clear();
  Port& port = *ports->Add();
  port.set_name("https");
  port.set_protocol("TCP");
  port.set_port(number);
  return port;
}

class ApiServiceKeeper final : public Reconciler {
 public:
  ApiServiceKeeper(std::string_view name, ApiAddress address)
      : Reconciler(name), address_(std::move(address)) {}

 private:
  void Notice(const Event& event, const State& /*state*/) override {
    if (event.object->key == home_key_ || event.object->key.ends_with("/default/kubernetes"))
      Wake(home_key_);
  }

  Plan Reconcile(const Object& /*home*/, const State& state, Moment /*now*/) override {
    Plan plan;
    Keep<corev1::Service>(state, plan, [&](corev1::Service& service, Labels* labels) {
      constexpr int32_t kHttps = 443;
      Slot(labels, "component") = "apiserver";
      Slot(labels, "provider") = "kubernetes";
      corev1::ServiceSpec& spec = *service.mutable_spec();
      if (spec.cluster_ip().empty()) spec.set_cluster_ip(address_.cluster_ip);
      OnlyPort(spec.mutable_ports(), kHttps).mutable_target_port()->set_int_val(address_.port);
    });
    Keep<corev1::Endpoints>(state, plan, [&](corev1::Endpoints& endpoints, Labels* labels) {
      Slot(labels, kSkipMirrorLabel) = "true";
      endpoints.clear_subsets();
      if (address_.ip.empty()) return;
      corev1::EndpointSubset& subset = *endpoints.add_subsets();
      subset.add_addresses()->set_ip(address_.ip);
      OnlyPort(subset.mutable_ports(), address_.port);
    });
    Keep<discoveryv1::EndpointSlice>(state, plan, [&](auto& slice, Labels* labels) {
      Slot(labels, kServiceNameLabel) = kName;
      slice.set_address_type("IPv4");
      slice.clear_endpoints();
      slice.clear_ports();
      if (address_.ip.empty()) return;
      discoveryv1::Endpoint& endpoint = *slice.add_endpoints();
      endpoint.add_addresses(address_.ip);
      endpoint.mutable_conditions()->set_ready(true);
      OnlyPort(slice.mutable_ports(), address_.port);
    });
    return plan;
  }

  const ApiAddress address_;
  const std::string home_key_ = Key{kNamespaces, "", kHome}.ToString();
};

}  // namespace

std::unique_ptr<Controller> MakeApiServiceKeeper(std::string_view name, ApiAddress address) {
  return std::make_unique<ApiServiceKeeper>(name, std::move(address));
}

}  // namespace muster
