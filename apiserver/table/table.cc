#include "apiserver/table/table.h"

#include <absl/container/btree_set.h>

#include "apiserver/table/cells.h"
#include "store/base/text.h"
#include "store/codec/protobuf.h"
#include "store/rules/conditions.h"
#include "store/schema/proto/apps_v1.pb.h"
#include "store/schema/proto/coordination_v1.pb.h"
#include "store/schema/proto/scheduling_v1.pb.h"
#include "store/value/selector.h"

namespace muster {
namespace {

using Cells = Json::Array;

template <typename Range, typename Spell>
std::string JoinEach(const Range& range, Spell spell) {
  std::vector<std::string> words;
  for (const auto& each : range) words.emplace_back(std::invoke(spell, each));
  return Join(words, ",");
}

std::string NamesOf(const corev1::PodTemplateSpec& pod) {
  return JoinEach(pod.spec().containers(), &corev1::Container::name);
}
std::string ImagesOf(const corev1::PodTemplateSpec& pod) {
  return JoinEach(pod.spec().containers(), &corev1::Container::image);
}

Cells NodeCells(const corev1::Node& node, WallTime now) {
  const corev1::NodeStatus& status = node.status();
  const auto* ready = FindCondition(status.conditions(), "Ready");
  const std::string_view health = ready == nullptr            ? "Unknown"
                                  : ready->status() == "True" ? "Ready"
                                                              : "NotReady";
  absl::btree_set<std::string_view> roles;
  for (const auto& label : node.metadata().labels()) {
    std::string_view key = label.key();
    if (ConsumePrefix(key, "node-role.kubernetes.io/")) roles.insert(key);
    if (key == "kubernetes.io/role" && !label.value().empty()) roles.insert(label.value());
  }
  const auto address = [&](std::string_view type) {
    const auto* found = FindBy(status.addresses(), &corev1::NodeAddress::type, type);
    return OrNone(found != nullptr ? std::string_view(found->address()) : "");
  };
  const auto or_unknown = [](std::string_view text) { return text.empty() ? "<unknown>" : text; };
  const corev1::NodeSystemInfo& info = status.node_info();
  return {node.metadata().name(),
          Concat(health, node.spec().unschedulable() ? ",SchedulingDisabled" : ""),
          OrNone(Join(roles, ",")),
          AgeOf(node, now),
          info.kubelet_version(),
          address("InternalIP"),
          address("ExternalIP"),
          or_unknown(info.os_image()),
          or_unknown(info.kernel_version()),
          or_unknown(info.container_runtime_version())};
}

Cells EventCells(const corev1::Event& event, WallTime now) {
  const std::string first = event.first_timestamp().has_seconds()
                                ? Since(event.first_timestamp(), now)
                                : Since(event.event_time(), now);
  const std::string last = event.has_series() ? Since(event.series().last_observed_time(), now)
                           : event.last_timestamp().has_seconds()
                               ? Since(event.last_timestamp(), now)
                               : first;
  const corev1::ObjectReference& about = event.involved_object();
  const std::string& component =
      event.source().component().empty() ? event.reporting_component() : event.source().component();
  const std::string& instance =
      event.source().host().empty() ? event.reporting_instance() : event.source().host();
  return {last,
          event.type(),
          event.reason(),
          Concat(Lower(about.kind()), about.name().empty() ? "" : "/", about.name()),
          about.field_path(),
          Concat(component, instance.empty() ? "" : ", ", instance),
          Trim(event.message()),
          first,
          event.has_series() ? event.series().count() : std::max(event.count(), 1),
          event.metadata().name()};
}

Cells ServiceCells(const corev1::Service& service, WallTime now) {
  const corev1::ServiceSpec& spec = service.spec();
  std::vector<std::string> external;
  for (const auto& ingress : service.status().load_balancer().ingress())
    external.push_back(ingress.ip().empty() ? ingress.hostname() : ingress.ip());
  external.insert(external.end(), spec.external_ips().begin(), spec.external_ips().end());
  if (spec.type() == "ExternalName") external = {spec.external_name()};
  if (spec.type() == "LoadBalancer" && external.empty()) external = {"<pending>"};
  const std::string ports = JoinEach(spec.ports(), [](const corev1::ServicePort& port) {
    return fmt::format("{}{}/{}", port.port(),
                       port.node_port() > 0 ? fmt::format(":{}", port.node_port()) : "",
                       port.protocol());
  });
  return {service.metadata().name(),
          spec.type(),
          OrNone(spec.cluster_ip()),
          OrNone(Join(external, ",")),
          OrNone(ports),
          AgeOf(service, now),
          OrNone(Selector(spec.selector()).ToString())};
}

template <typename T>
Cells ReplicaCells(const T& workload, WallTime now) {
  const auto& spec = workload.spec();
  return {workload.metadata().name(),   spec.replicas(),
          workload.status().replicas(), workload.status().ready_replicas(),
          AgeOf(workload, now),         NamesOf(spec.template_()),
          ImagesOf(spec.template_()),   OrNone(Selector(spec.selector()).ToString())};
}

struct Printer {
  const Type* type;
  // A '*' after a name marks a column of wide output, and a '#' before it one of integers.
  std::string_view columns;
  std::function<Cells(std::string_view, WallTime)> cells;
};

template <typename T>
Printer For(std::string_view columns, std::type_identity_t<Cells (*)(const T&, WallTime)> cells) {
  return {&TypeOf<T>(), columns,
          [cells](std::string_view bytes, WallTime now) { return cells(Parse<T>(bytes), now); }};
}

const Printer& PrinterOf(const Resource& resource) {
  constexpr std::string_view kReplicaColumns =
      "Name,#Desired,#Current,#Ready,Age,Containers*,Images*,Selector*";
  static const std::vector<Printer> kPrinters = {
      For<corev1::Pod>("Name,Ready,Status,Restarts,Age,IP*,Node*,Nominated Node*,Readiness Gates*",
                       PodCells),
      For<corev1::Node>("Name,Status,Roles,Age,Version,Internal-IP*,External-IP*,OS-Image*,Kernel-"
                        "Version*,Container-Runtime*",
                        NodeCells),
      For<corev1::Event>(
          "Last Seen,Type,Reason,Object,Subobject*,Source*,Message,First Seen*,#Count*,Name*",
          EventCells),
      For<corev1::Service>("Name,Type,Cluster-IP,External-IP,Port(s),Age,Selector*", ServiceCells),
      For<corev1::ReplicationController>(kReplicaColumns, ReplicaCells),
      For<appsv1::ReplicaSet>(kReplicaColumns, ReplicaCells),
      For<corev1::Namespace>("Name,Status,Age",
                             [](const auto& it, WallTime now) -> Cells {
                               return {it.metadata().name(), it.status().phase(), AgeOf(it, now)};
                             }),
      For<corev1::ConfigMap>(
          "Name,#Data,Age",
          [](const auto& it, WallTime now) -> Cells {
            return {it.metadata().name(), it.data_size() + it.binary_data_size(), AgeOf(it, now)};
          }),
      For<corev1::Secret>(
          "Name,Type,#Data,Age",
          [](const auto& it, WallTime now) -> Cells {
            return {it.metadata().name(), it.type(), it.data_size(), AgeOf(it, now)};
          }),
      For<corev1::ServiceAccount>(
          "Name,#Secrets,Age",
          [](const auto& it, WallTime now) -> Cells {
            return {it.metadata().name(), it.secrets_size(), AgeOf(it, now)};
          }),
      For<corev1::PodTemplate>(
          "Name,Containers,Images,Pod Labels",
          [](const auto& it, WallTime) -> Cells {
            return {it.metadata().name(), NamesOf(it.template_()), ImagesOf(it.template_()),
                    OrNone(Selector(it.template_().metadata().labels()).ToString())};
          }),
      For<coordinationv1::Lease>(
          "Name,Holder,Age",
          [](const auto& it, WallTime now) -> Cells {
            return {it.metadata().name(), it.spec().holder_identity(), AgeOf(it, now)};
          }),
      For<schedulingv1::PriorityClass>("Name,#Value,Global-Default,Age,PreemptionPolicy",
                                       [](const auto& it, WallTime now) -> Cells {
                                         return {it.metadata().name(), it.value(),
                                                 it.global_default(), AgeOf(it, now),
                                                 it.preemption_policy()};
                                       }),
  };
  const auto at = std::ranges::find(kPrinters, resource.type, &Printer::type);
  static const Printer kPlain{
      nullptr, "Name,Created At", [](std::string_view object, WallTime /*now*/) -> Cells {
        const auto metadata = Parse<metav1::ObjectMeta>(MetadataView(object).bytes());
        return {metadata.name(), FormatSeconds(TimeOf(metadata.creation_timestamp()))};
      }};
  return at != kPrinters.end() ? *at : kPlain;
}

}  // namespace

Json TableColumns(const Resource& resource) {
  Json::Array columns;
  for (std::string_view name : Split(PrinterOf(resource).columns, ',')) {
    const bool is_integer = ConsumePrefix(name, "#");
    const bool is_wide = name.ends_with('*');
    if (is_wide) name.remove_suffix(1);
    columns.push_back(Json::Object({{"name", name},
                                    {"type", is_integer ? "integer" : "string"},
                                    {"format", name == "Name" ? "name" : ""},
                                    {"description", ""},
                                    {"priority", is_wide ? 1 : 0}}));
  }
  return columns;
}

Json TableCells(const Resource& resource, std::string_view object, WallTime now) {
  return PrinterOf(resource).cells(object, now);
}

}  // namespace muster
