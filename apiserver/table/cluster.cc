// The printers for nodes, events, configuration and devices.
#include <absl/container/btree_set.h>

#include "apiserver/table/cells.h"
#include "store/rules/conditions.h"
#include "store/schema/proto/coordination_v1.pb.h"
#include "store/schema/proto/metrics_v1beta1.pb.h"
#include "store/schema/proto/node_v1.pb.h"
#include "store/schema/proto/resource_v1.pb.h"
#include "store/value/millis.h"

namespace muster {
namespace {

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

Cells ClaimCells(const resourcev1::ResourceClaim& claim, WallTime now) {
  std::vector<std::string_view> states;
  if (claim.metadata().has_deletion_timestamp()) states.emplace_back("deleted");
  if (claim.status().has_allocation()) states.emplace_back("allocated");
  if (!claim.status().reserved_for().empty()) states.emplace_back("reserved");
  return {claim.metadata().name(), states.empty() ? "pending" : Join(states, ","),
          AgeOf(claim, now)};
}

template <typename Metrics>
Cells UsageCells(const Metrics& metrics, const std::vector<const ResourceList*>& parts) {
  Millis cpu = 0;
  Millis memory = 0;
  for (const ResourceList* part : parts) {
    for (const util::QuantityEntry& entry : *part)
      (entry.key() == "cpu" ? cpu : memory) += MillisOf(entry.value());
  }
  const std::chrono::nanoseconds window(metrics.window().duration());
  return {metrics.metadata().name(), FromMillis(cpu).ToString(),
          FromMillis(memory, Quantity::Format::kBinary).ToString(),
          FormatAge(std::chrono::floor<Duration>(window))};
}

Cells PodUsageCells(const metricsv1beta1::PodMetrics& metrics, WallTime /*now*/) {
  std::vector<const ResourceList*> parts;
  for (const auto& container : metrics.containers()) parts.push_back(&container.usage());
  return UsageCells(metrics, parts);
}

}  // namespace

std::vector<Printer> ClusterPrinters() {
  return {
      For<metricsv1beta1::NodeMetrics>(
          "Name,cpu,memory,Window",
          [](const auto& it, WallTime) { return UsageCells(it, {&it.usage()}); }),
      For<metricsv1beta1::PodMetrics>("Name,cpu,memory,Window", PodUsageCells),
      For<corev1::Node>("Name,Status,Roles,Age,Version,Internal-IP*,External-IP*,OS-Image*,Kernel-"
                        "Version*,Container-Runtime*",
                        NodeCells),
      For<corev1::Event>(
          "Last Seen,Type,Reason,Object,Subobject*,Source*,Message,First Seen*,Count*,Name*",
          EventCells),
      For<corev1::Namespace>("Name,Status,Age",
                             [](const auto& it, WallTime now) -> Cells {
                               return {it.metadata().name(), it.status().phase(), AgeOf(it, now)};
                             }),
      For<corev1::ConfigMap>(
          "Name,Data,Age",
          [](const auto& it, WallTime now) -> Cells {
            return {it.metadata().name(), it.data_size() + it.binary_data_size(), AgeOf(it, now)};
          }),
      For<corev1::Secret>(
          "Name,Type,Data,Age",
          [](const auto& it, WallTime now) -> Cells {
            return {it.metadata().name(), it.type(), it.data_size(), AgeOf(it, now)};
          }),
      For<corev1::ServiceAccount>(
          "Name,Secrets,Age",
          [](const auto& it, WallTime now) -> Cells {
            return {it.metadata().name(), it.secrets_size(), AgeOf(it, now)};
          }),
      For<coordinationv1::Lease>(
          "Name,Holder,Age",
          [](const auto& it, WallTime now) -> Cells {
            return {it.metadata().name(), it.spec().holder_identity(), AgeOf(it, now)};
          }),
      For<nodev1::RuntimeClass>("Name,Handler,Age",
                                [](const auto& it, WallTime now) -> Cells {
                                  return {it.metadata().name(), it.handler(), AgeOf(it, now)};
                                }),
      For<resourcev1::DeviceClass>("Name,Age",
                                   [](const auto& it, WallTime now) -> Cells {
                                     return {it.metadata().name(), AgeOf(it, now)};
                                   }),
      For<resourcev1::ResourceClaim>("Name,State,Age", ClaimCells),
      For<resourcev1::ResourceClaimTemplate>("Name,Age",
                                             [](const auto& it, WallTime now) -> Cells {
                                               return {it.metadata().name(), AgeOf(it, now)};
                                             }),
      For<resourcev1::ResourceSlice>("Name,Node,Driver,Pool,Age",
                                     [](const auto& it, WallTime now) -> Cells {
                                       return {it.metadata().name(), it.spec().node_name(),
                                               it.spec().driver(), it.spec().pool().name(),
                                               AgeOf(it, now)};
                                     }),
  };
}

}  // namespace muster
