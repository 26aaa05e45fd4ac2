#include "controller/network/backends.h"

#include "store/codec/protobuf.h"
#include "store/rules/conditions.h"
#include "store/rules/pod/pod.h"
#include "store/state/index.h"

namespace muster {
namespace {

using corev1::Pod;
using corev1::Service;

bool HasAddress(const Object* pod) {
  return pod != nullptr &&
         !BytesAt(pod->bytes, {Pod::kStatusFieldNumber, corev1::PodStatus::kPodIpFieldNumber})
              .empty();
}

std::optional<int32_t> FindPort(const Pod& pod, const corev1::ServicePort& wanted) {
  if (wanted.target_port().type() == 0) return wanted.target_port().int_val();
  for (const auto* containers : {&pod.spec().containers(), &pod.spec().init_containers()}) {
    for (const corev1::Container& container : *containers) {
      if (containers != &pod.spec().containers() && !IsSidecar(container)) continue;
      for (const corev1::ContainerPort& port : container.ports()) {
        if (port.name() == wanted.target_port().str_val() && port.protocol() == wanted.protocol())
          return port.container_port();
      }
    }
  }
  return std::nullopt;
}

Backend BackendOf(const Pod& pod, const std::string& ip, const Service& service) {
  Backend backend{.is_serving = IsTrue(pod.status().conditions(), "Ready"),
                  .is_terminating = pod.metadata().has_deletion_timestamp()};
  backend.address.set_ip(ip);
  if (!pod.spec().node_name().empty()) backend.address.set_node_name(pod.spec().node_name());
  if (pod.spec().subdomain() == service.metadata().name())
    backend.address.set_hostname(pod.spec().hostname());
  corev1::ObjectReference& target = *backend.address.mutable_target_ref();
  target.set_kind("Pod");
  target.set_namespace_(pod.metadata().namespace_());
  target.set_name(pod.metadata().name());
  target.set_uid(pod.metadata().uid());
  for (const corev1::ServicePort& wanted : service.spec().ports()) {
    const std::optional<int32_t> number = FindPort(pod, wanted);
    if (!number) continue;
    corev1::EndpointPort& port = *backend.ports.Add();
    port.set_name(wanted.name());
    port.set_port(*number);
    port.set_protocol(wanted.protocol());
    if (wanted.has_app_protocol()) port.set_app_protocol(wanted.app_protocol());
  }
  return backend;
}

}  // namespace

bool HasSelector(const Service& service) {
  return !service.spec().selector().empty() && service.spec().type() != "ExternalName";
}

Labels LabelsBehind(const Service& service) {
  constexpr std::string_view kHeadless = "service.kubernetes.io/headless";
  Labels labels = service.metadata().labels();
  service.spec().cluster_ip() == "None" ? Slot(&labels, kHeadless).clear()
                                        : EraseKey(&labels, kHeadless);
  return labels;
}

void BackendWatcher::Notice(const Event& event, const State& state) {
  const Object& object = *event.object;
  if (object.Is(kPods)) {
    return selections_.Observe(event, [&](std::string_view key) {
      if (HasAddress(event.before.get()) || HasAddress(event.after())) Wake(key);
    });
  }
  if (object.Is(kServices)) {
    const auto service = Parse<Service>(object.bytes);
    event.after() != nullptr&& HasSelector(service)
        ? selections_.Set(object.key, Selector(service.spec().selector()))
        : selections_.Erase(object.key);
    Wake(object.key);
  }
  NoticeOther(event, state);
}

void BackendWatcher::WakeServicesOf(const Object& pod) {
  selections_.book().ForEachSelecting(pod, [&](std::string_view key) { Wake(key); });
}

std::vector<Backend> BackendWatcher::BackendsOf(const Object& object, const Service& service,
                                                int ip_version, const State& state, Plan& plan) {
  const std::vector<ObjectPtr> pods = selections_.PodsOf(object.key, state);
  // Parsing them is several times the work of counting them.
  plan.RestAfter(4 * pods.size());
  std::vector<Backend> backends;
  for (const ObjectPtr& stored : pods) {
    if (!HasAddress(stored.get())) continue;
    const auto pod = Parse<Pod>(stored->bytes);
    if (HasFinished(pod)) continue;
    for (const corev1::PodIP& each : pod.status().pod_ips()) {
      if (IpVersion(each.ip()) == ip_version)
        backends.push_back(BackendOf(pod, each.ip(), service));
    }
  }
  return backends;
}

}  // namespace muster
