#include "apiserver/proxy/destination.h"

#include <random>

#include "apiserver/proxy/targets.h"
#include "store/codec/protobuf.h"
#include "store/extend/endpoints.h"
#include "store/rules/catalog.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/schema/proto/internal.pb.h"
#include "store/state/index.h"
#include "store/state/settings.h"
#include "store/value/api_error.h"
#include "store/value/entries.h"
#include "store/value/ip.h"
#include "store/value/names.h"
#include "store/value/web_url.h"
#include "store/value/well_known.h"

namespace muster {
namespace {

using corev1::Pod;

struct ProxyName {
  std::string_view scheme;
  std::string_view name;
  std::string_view port;
};

absl::StatusOr<ProxyName> ParseProxyName(std::string_view text) {
  const std::vector<std::string_view> parts = Split(text, ':');
  if (parts.size() <= 2) return ProxyName{"", Cut(text, ':').first, Cut(text, ':').second};
  if (parts.size() == 3 && IsOneOf(parts[0], {"", "http", "https"}))
    return ProxyName{parts[0], parts[1], parts[2]};
  return BadInput("{} is not NAME, NAME:PORT or SCHEME:NAME:PORT", Quoted(text));
}

absl::Status Unavailable(std::string_view why) { return ApiError(503, "ServiceUnavailable", why); }

absl::StatusOr<ObjectPtr> Existing(const State& state, Key key) {
  if (ObjectPtr object = state.Find(key.ToString())) return object;
  return NotFound({"", key.resource, key.name});
}

absl::Status CheckIsLive(const State& state) {
  const ObjectPtr& stored = state.Find(kSettingsKey);
  if (stored == nullptr) return absl::OkStatus();
  const auto settings = Parse<internal::Settings>(stored->bytes);
  if (settings.simulate())
    return BadInput("this cluster is simulated: no container runs, and there is no kubelet to ask");
  if (!settings.recorded_from().empty())
    return BadInput("this is a recording: no container runs here; ask the cluster at {}",
                    settings.recorded_from());
  return absl::OkStatus();
}

absl::StatusOr<Destination> At(std::string_view host, int64_t port, std::string_view scheme) {
  if (IpVersion(host) == 0 && !CheckDnsSubdomain(Lower(host)).empty())
    return BadInput("{} is neither an IP address nor a host name", Quoted(host));
  if (port < 1 || port > UINT16_MAX) return BadInput("the port must be a number from 1 to 65535");
  return Destination{std::string(host), static_cast<uint16_t>(port), scheme == "https"};
}

int64_t PortOr(std::string_view text, int64_t usual) {
  return text.empty() ? usual : ParseInteger<int64_t>(text).value_or(0);
}

absl::StatusOr<Destination> OnNode(const ObjectPtr& object, const ProxyName& asked) {
  const auto node = Parse<corev1::Node>(object->bytes);
  const int reported = node.status().daemon_endpoints().kubelet_endpoint().port();
  const int64_t kubelet_port = reported != 0 ? reported : kKubeletPort;
  const int64_t port = PortOr(asked.port, kubelet_port);
  for (const std::string_view type : kNodeAddressTypes) {
    const auto* address = FindBy(node.status().addresses(), &corev1::NodeAddress::type, type);
    if (address == nullptr) continue;
    ASSIGN_OR_RETURN(Destination destination,
                     At(address->address(), port, port == kubelet_port ? "https" : asked.scheme));
    if (port == kubelet_port) destination.kubelet_of = object;
    return destination;
  }
  return Unavailable(Concat("node ", Quoted(object->name()), " has no address"));
}

absl::StatusOr<Destination> AtIp(std::string_view ip, int64_t port, std::string_view scheme) {
  if (IpVersion(ip) == 0) return BadInput("the pod has no IP address");
  return At(ip, port, scheme);
}

absl::StatusOr<Destination> OnPod(const Pod& pod, const ProxyName& asked) {
  const auto& containers = pod.spec().containers();
  const auto serving =
      std::ranges::find_if(containers, [](const auto& each) { return !each.ports().empty(); });
  const int usual = serving != containers.end() ? serving->ports(0).container_port() : 80;
  return AtIp(pod.status().pod_ip(), PortOr(asked.port, usual), asked.scheme);
}

// Whoever may write a slice must not thereby reach any address, so it has to be a pod's own.
bool IsReadyPod(const State& state, std::string_view namespace_name,
                const discoveryv1::Endpoint& endpoint) {
  if (!IsReady(endpoint) || endpoint.target_ref().kind() != "Pod") return false;
  const ObjectPtr& object =
      state.Find(Key{kPods, namespace_name, endpoint.target_ref().name()}.ToString());
  if (object == nullptr) return false;
  const auto pod = Parse<Pod>(object->bytes);
  return pod.status().pod_ip() == endpoint.addresses(0) ||
         FindBy(pod.status().pod_ips(), &corev1::PodIP::ip, endpoint.addresses(0)) != nullptr;
}

absl::StatusOr<Destination> BehindService(const State& state, const Object& object,
                                          const ProxyName& asked) {
  const auto service = Parse<corev1::Service>(object.bytes);
  const std::string& namespace_name = service.metadata().namespace_();
  const auto& ports = service.spec().ports();
  const auto port = std::ranges::find_if(ports, [&](const corev1::ServicePort& each) {
    return each.name() == asked.port || std::to_string(each.port()) == asked.port ||
           (asked.port.empty() && ports.size() == 1);
  });
  if (port == ports.end())
    return Unavailable(
        Concat("no service port ", Quoted(asked.port), " found for service ", Quoted(asked.name)));

  std::vector<std::pair<discoveryv1::Endpoint, int>> candidates;
  for (const auto& slice : SlicesOfService(state, namespace_name, asked.name)) {
    const auto* served = FindBy(slice.ports(), &discoveryv1::EndpointPort::name, port->name());
    if (served == nullptr) continue;
    for (const auto& endpoint : slice.endpoints())
      candidates.emplace_back(endpoint, served->port());
  }
  std::ranges::shuffle(candidates, std::minstd_rand(std::random_device()()));
  for (const auto& [endpoint, number] : candidates) {
    if (IsReadyPod(state, namespace_name, endpoint))
      return AtIp(endpoint.addresses(0), number, asked.scheme);
  }
  return Unavailable(Concat("no endpoints available for service ", Quoted(asked.name)));
}

absl::StatusOr<std::string> ChooseContainer(const Pod& pod, std::string_view asked) {
  std::vector<std::string_view> names;
  for (const auto& each : pod.spec().containers()) names.push_back(each.name());
  if (asked.empty() && names.size() == 1) return std::string(names[0]);
  for (const auto& each : pod.spec().init_containers()) names.push_back(each.name());
  for (const auto& each : pod.spec().ephemeral_containers()) names.push_back(each.common().name());
  if (Contains(names, asked)) return std::string(asked);
  if (asked.empty())
    return BadInput("a container name must be specified for pod {}, choose one of: [{}]",
                    pod.metadata().name(), Join(names, " "));
  return BadInput("container {} is not valid for pod {}", Printable(asked), pod.metadata().name());
}

absl::StatusOr<Destination> AtKubeletOf(const State& state, const Pod& pod,
                                        const PassageCall& call) {
  std::string container;
  if (call.target.passage->subresource != "portforward") {
    ASSIGN_OR_RETURN(container, ChooseContainer(pod, call.url.Get("container")));
  }
  ASSIGN_OR_RETURN(std::string target, KubeletTarget(call, container));
  if (pod.spec().node_name().empty())
    return BadInput("pod {} does not have a host assigned", pod.metadata().name());
  ASSIGN_OR_RETURN(const ObjectPtr node, Existing(state, {kNodes, "", pod.spec().node_name()}));
  ASSIGN_OR_RETURN(Destination destination, OnNode(node, {}));
  destination.target = std::move(target);
  return destination;
}

}  // namespace

std::string Destination::Authority() const {
  return WebUrl{.host = host, .port = std::to_string(port)}.Authority();
}

absl::StatusOr<Destination> Locate(const State& state, const PassageCall& call) {
  const Passage& passage = *call.target.passage;
  ProxyName asked{.name = call.target.name};
  if (passage.is_proxy()) {
    ASSIGN_OR_RETURN(asked, ParseProxyName(call.target.name));
  }
  ASSIGN_OR_RETURN(const ObjectPtr object,
                   Existing(state, {passage.resource, call.target.namespace_name, asked.name}));
  RETURN_IF_ERROR(CheckIsLive(state));
  if (!passage.is_proxy()) return AtKubeletOf(state, Parse<Pod>(object->bytes), call);
  ASSIGN_OR_RETURN(Destination destination, passage.resource == kNodes ? OnNode(object, asked)
                                            : passage.resource == kPods
                                                ? OnPod(Parse<Pod>(object->bytes), asked)
                                                : BehindService(state, *object, asked));
  destination.target = ProxyTarget(call);
  return destination;
}

}  // namespace muster
