#include "store/extend/service_address.h"

#include "store/codec/protobuf.h"
#include "store/extend/endpoints.h"
#include "store/rules/catalog.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/schema/proto/internal.pb.h"
#include "store/state/index.h"
#include "store/state/settings.h"
#include "store/value/entries.h"
#include "store/value/web_url.h"

namespace muster {
namespace {

bool IsSimulated(const State& state) {
  const ObjectPtr& settings = state.Find(kSettingsKey);
  return settings != nullptr &&
         FindField(settings->bytes, internal::Settings::kSimulateFieldNumber).integer != 0;
}

}  // namespace

absl::StatusOr<ServiceAddress> ServiceAddress::Find(const State& state,
                                                    std::string_view namespace_name,
                                                    std::string_view name, int32_t port,
                                                    uint64_t choice) {
  const ObjectPtr& stored = state.Find(Key{kServices, namespace_name, name}.ToString());
  if (stored == nullptr) return absl::NotFoundError(Concat("service ", Quoted(name), " not found"));
  const corev1::ServiceSpec spec = Parse<corev1::Service>(stored->bytes).spec();
  const std::string server_name = Concat(name, ".", namespace_name, ".svc");
  if (spec.type() == "ExternalName") return ServiceAddress{spec.external_name(), port, server_name};
  const auto served = std::ranges::find(spec.ports(), port, &corev1::ServicePort::port);
  if (served == spec.ports().end())
    return absl::UnavailableError(fmt::format("service {} has no port {}", Quoted(name), port));

  const bool simulates = IsSimulated(state);
  bool has_simulated_pods = simulates && !spec.selector().empty();
  const auto slices = SlicesOfService(state, namespace_name, name);
  std::vector<ServiceAddress> ready;
  for (const discoveryv1::EndpointSlice& slice : slices) {
    const auto* target = FindBy(slice.ports(), &discoveryv1::EndpointPort::name, served->name());
    for (const discoveryv1::Endpoint& endpoint : slice.endpoints()) {
      const bool is_played = simulates && endpoint.target_ref().kind() == "Pod";
      has_simulated_pods |= is_played;
      if (!is_played && IsReady(endpoint) && target != nullptr)
        ready.push_back({endpoint.addresses(0), target->port(), server_name});
    }
  }
  if (!ready.empty()) return ready[choice % ready.size()];
  return has_simulated_pods
             ? absl::UnimplementedError(Concat("only simulated pods stand behind the service ",
                                               namespace_name, "/", name))
             : absl::Status(!slices.empty() ? absl::StatusCode::kUnavailable
                                            : absl::StatusCode::kFailedPrecondition,
                            Concat("no endpoints available for service ", Quoted(name)));
}

std::string_view ReviewVersion(const Repeated<std::string>& versions) {
  const auto known = std::ranges::find_if(versions, [](const std::string& each) {
    return IsOneOf(each, {"v1", "v1beta1"});
  });
  return known != versions.end() ? std::string_view(*known) : "v1";
}

std::string ServiceAddress::Authority() const {
  return WebUrl{.host = host, .port = std::to_string(port)}.Authority();
}

}  // namespace muster
