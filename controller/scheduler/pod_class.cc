#include "controller/scheduler/pod_class.h"

#include "store/base/text.h"
#include "store/codec/protobuf.h"
#include "store/codec/wire.h"
#include "store/rules/pod/pod.h"
#include "store/rules/pod/requests.h"
#include "store/rules/resource_list.h"

namespace muster {
namespace {

using corev1::Container;
using corev1::Pod;
using corev1::PodSpec;
using corev1::PodStatus;
using corev1::VolumeSource;

// Both caches start afresh at this size. That costs time, and changes no decision.
constexpr size_t kMaxCached = 8192;

template <typename... Numbers>
constexpr uint64_t Bits(Numbers... numbers) {
  return ((uint64_t{1} << numbers) | ...);
}

constexpr uint64_t kConstraintFields =
    Bits(PodSpec::kNodeSelectorFieldNumber, PodSpec::kAffinityFieldNumber,
         PodSpec::kTolerationsFieldNumber);
constexpr uint64_t kWholeSpecFields =
    kConstraintFields |
    Bits(PodSpec::kOverheadFieldNumber, PodSpec::kTopologySpreadConstraintsFieldNumber,
         PodSpec::kResourceClaimsFieldNumber, PodSpec::kResourcesFieldNumber);
constexpr uint64_t kContainerFields =
    Bits(Container::kNameFieldNumber, Container::kPortsFieldNumber,
         Container::kResourcesFieldNumber, Container::kRestartPolicyFieldNumber);
constexpr uint64_t kStatusFields =
    Bits(corev1::ContainerStatus::kNameFieldNumber, corev1::ContainerStatus::kResourcesFieldNumber);
constexpr uint64_t kVolumeKinds = Bits(
    VolumeSource::kGcePersistentDiskFieldNumber, VolumeSource::kAwsElasticBlockStoreFieldNumber,
    VolumeSource::kIscsiFieldNumber, VolumeSource::kRbdFieldNumber,
    VolumeSource::kPersistentVolumeClaimFieldNumber, VolumeSource::kEphemeralFieldNumber);

bool IsAmong(uint32_t number, uint64_t fields) {
  return number < 64 && (fields >> number & 1) != 0;
}

void AddFields(Appender& out, std::string_view message, uint64_t fields) {
  for (const WireField& field : WireFields(message)) {
    if (IsAmong(field.number, fields)) out.Add(field.whole);
  }
}

void AddRelevantSpec(Appender& out, std::string_view spec) {
  for (const WireField& field : WireFields(spec)) {
    if (IsAmong(field.number, kWholeSpecFields)) {
      out.Add(field.whole);
    } else if (IsAmong(field.number, Bits(PodSpec::kContainersFieldNumber,
                                          PodSpec::kInitContainersFieldNumber))) {
      AddMessageField(out, field.number, [&] { AddFields(out, field.bytes, kContainerFields); });
    } else if (field.number == PodSpec::kVolumesFieldNumber) {
      const WireField source = FindField(field.bytes, corev1::Volume::kSourceFieldNumber);
      if (IsAmong(WireFields(source.bytes)->number, kVolumeKinds))
        AddBytesField(out, field.number, source.whole);
    }
  }
}

// Adds a Pod with only the fields that a PodClass is made from.
void AddRelevant(Appender& out, std::string_view pod) {
  AddMessageField(out, Pod::kSpecFieldNumber,
                  [&] { AddRelevantSpec(out, BytesAt(pod, {Pod::kSpecFieldNumber})); });
  AddMessageField(out, Pod::kStatusFieldNumber, [&] {
    for (const WireField& field : WireFields(BytesAt(pod, {Pod::kStatusFieldNumber}))) {
      const bool is_container =
          IsAmong(field.number, Bits(PodStatus::kContainerStatusesFieldNumber,
                                     PodStatus::kInitContainerStatusesFieldNumber));
      if (is_container &&
          FindField(field.bytes, corev1::ContainerStatus::kResourcesFieldNumber).number != 0) {
        AddMessageField(out, field.number, [&] { AddFields(out, field.bytes, kStatusFields); });
      }
    }
  });
}

Selector SelectorOf(const Repeated<corev1::NodeSelectorRequirement>& terms) {
  std::vector<Requirement> requirements;
  for (const auto& term : terms) {
    requirements.push_back(
        {term.key(),
         Requirement::ParseOperator(term.operator_()).value_or(Requirement::Operator::kIn),
         {term.values().begin(), term.values().end()}});
  }
  return Selector(std::move(requirements));
}

// Returns nothing unless every term names its node. A term that names two can match neither.
std::optional<StringSet> NamedNodes(const Repeated<corev1::NodeSelectorTerm>& terms) {
  StringSet nodes;
  for (const corev1::NodeSelectorTerm& term : terms) {
    StringSet names;
    for (const auto& field : term.match_fields()) {
      if (field.operator_() == "In") names.insert(field.values().begin(), field.values().end());
    }
    if (names.empty()) return std::nullopt;
    if (names.size() == 1) nodes.merge(names);
  }
  return nodes;
}

Constraints ReadConstraints(const PodSpec& spec) {
  Constraints constraints{.node_selector = Selector(spec.node_selector())};
  if (const auto& affinity = spec.affinity().node_affinity();
      affinity.has_required_during_scheduling_ignored_during_execution()) {
    const auto& terms =
        affinity.required_during_scheduling_ignored_during_execution().node_selector_terms();
    constraints.named_nodes = NamedNodes(terms);
    auto& required = constraints.required_terms.emplace();
    for (const auto& term : terms) {
      // An empty term matches no node.
      if (term.ByteSizeLong() > 0)
        required.push_back({SelectorOf(term.match_expressions()), SelectorOf(term.match_fields())});
    }
  }
  for (const auto& each : spec.tolerations()) {
    constraints.tolerations.push_back(
        {each.key(), each.operator_() == "Exists" ? std::nullopt : std::optional(each.value()),
         each.effect()});
  }
  return constraints;
}

std::vector<HostPort> HostPortsOf(const PodSpec& spec) {
  std::vector<HostPort> ports;
  const auto add = [&](const Container& container) {
    for (const auto& port : container.ports()) {
      if (port.host_port() > 0)
        ports.push_back(
            {port.host_ip() == "0.0.0.0" ? "" : port.host_ip(), port.protocol(), port.host_port()});
    }
  };
  std::ranges::for_each(spec.containers(), add);
  for (const Container& container : spec.init_containers()) {
    if (IsSidecar(container)) add(container);
  }
  return ports;
}

std::vector<Disk> DisksOf(const PodSpec& spec) {
  std::vector<Disk> disks;
  for (const corev1::Volume& volume : spec.volumes()) {
    const VolumeSource& source = volume.source();
    if (source.has_gce_persistent_disk())
      disks.push_back({"gce " + source.gce_persistent_disk().pd_name(),
                       source.gce_persistent_disk().read_only()});
    if (source.has_aws_elastic_block_store())
      disks.push_back({"ebs " + source.aws_elastic_block_store().volume_id(), false});
    if (source.has_iscsi())
      disks.push_back({"iscsi " + source.iscsi().iqn(), source.iscsi().read_only()});
    for (const std::string& monitor : source.rbd().monitors()) {
      disks.push_back({Concat("rbd ", monitor, " ", source.rbd().pool(), " ", source.rbd().image()),
                       source.rbd().read_only()});
    }
  }
  return disks;
}

std::string_view UnsupportedIn(const PodSpec& spec) {
  const corev1::Affinity& affinity = spec.affinity();
  if (!affinity.pod_affinity().required_during_scheduling_ignored_during_execution().empty() ||
      !affinity.pod_anti_affinity().required_during_scheduling_ignored_during_execution().empty()) {
    return "required pod affinity or anti-affinity";
  }
  if (FindBy(spec.topology_spread_constraints(),
             &corev1::TopologySpreadConstraint::when_unsatisfiable, "DoNotSchedule") != nullptr) {
    return "topology spread constraints with DoNotSchedule";
  }
  const auto is_claim = [](const corev1::Volume& volume) {
    return volume.source().has_persistent_volume_claim() || volume.source().has_ephemeral();
  };
  if (std::ranges::any_of(spec.volumes(), is_claim)) return "persistent volume claims";
  return spec.resource_claims().empty() ? "" : "resource claims";
}

CpuAndMemory CpuAndMemoryOf(const PodRequests& requests) {
  return {AmountOf(requests, kCpu), AmountOf(requests, kMemory)};
}

PodClass ReadClass(const Pod& pod) {
  const PodRequests requests = RequestsOf(pod);
  PodClass pod_class{
      .requested = CpuAndMemoryOf(requests),
      .assumed_when_bound = CpuAndMemoryOf(RequestsOf(pod, {.assumes_minimum = true})),
      .host_ports = HostPortsOf(pod.spec()),
      .disks = DisksOf(pod.spec()),
      .unsupported = UnsupportedIn(pod.spec()),
  };
  pod_class.assumed_when_placed =
      pod.spec().has_resources()
          ? CpuAndMemoryOf(RequestsOf(pod, {.counts_pod_level = false, .assumes_minimum = true}))
          : pod_class.assumed_when_bound;
  for (const auto& [name, amount] : requests) {
    if (amount > 0) pod_class.requests.push_back({std::string(name), amount});
  }
  return pod_class;
}

// Returns what `cache` has for the bytes that `add_key` adds, having had it made if need be.
template <typename Value, typename AddKey, typename Make>
std::shared_ptr<const Value> Intern(StringMap<std::shared_ptr<const Value>>& cache, AddKey add_key,
                                    Make make) {
  const std::string key = Encoded(add_key);
  if (const auto at = cache.find(key); at != cache.end()) return at->second;
  if (cache.size() >= kMaxCached) cache.clear();
  return cache[std::string_view(key)] = std::make_shared<const Value>(make(key));
}

}  // namespace

PodClassPtr PodClasses::Of(std::string_view pod) {
  return Intern(
      classes_, [&](Appender& out) { AddRelevant(out, pod); },
      [&](std::string_view relevant) {
        const std::string_view spec = BytesAt(relevant, {Pod::kSpecFieldNumber});
        PodClass pod_class = ReadClass(Parse<Pod>(relevant));
        pod_class.id = ++classes_made_;
        pod_class.constraints = ConstraintsOf(spec);
        return pod_class;
      });
}

std::shared_ptr<const Constraints> PodClasses::ConstraintsOf(std::string_view spec) {
  return Intern(
      constraints_, [&](Appender& out) { AddFields(out, spec, kConstraintFields); },
      [&](std::string_view relevant) {
        Constraints constraints = ReadConstraints(Parse<PodSpec>(relevant));
        constraints.id = ++constraints_made_;
        return constraints;
      });
}

}  // namespace muster
