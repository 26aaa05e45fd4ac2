#include "controller/scheduler/model/read_pod.h"

#include "controller/scheduler/model/gangs.h"
#include "controller/scheduler/model/groups.h"
#include "store/base/text.h"
#include "store/rules/pod/pod.h"
#include "store/rules/pod/requests.h"
#include "store/rules/resource_list.h"

namespace muster {
namespace {

using corev1::Container;
using corev1::Pod;
using corev1::PodSpec;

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
    const corev1::VolumeSource& source = volume.source();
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

CpuAndMemory AssumedBy(const Pod& pod, bool counts_pod_level) {
  const PodRequests requests =
      RequestsOf(pod, {.counts_pod_level = counts_pod_level, .assumes_minimum = true});
  // An imported pod has passed no rules, and scores need amounts that are not negative.
  return {std::max<int64_t>(AmountOf(requests, kCpu), 0),
          std::max<int64_t>(AmountOf(requests, kMemory), 0)};
}

AffinityTerm ReadTerm(AffinityTerm::Kind kind, int32_t weight, const corev1::PodAffinityTerm& term,
                      const Pod& pod) {
  PodSelector::Parts pods{.namespaces = {term.namespaces().begin(), term.namespaces().end()}};
  if (term.has_label_selector()) pods.labels.emplace(term.label_selector());
  if (term.has_namespace_selector()) {
    pods.more_namespaces.emplace(term.namespace_selector());
  } else if (pods.namespaces.empty()) {
    pods.namespaces = {pod.metadata().namespace_()};
  }
  return {kind, weight, term.topology_key(), PodSelector(std::move(pods))};
}

SpreadConstraint ReadSpread(const corev1::TopologySpreadConstraint& constraint, const Pod& pod) {
  PodSelector::Parts pods{.namespaces = {pod.metadata().namespace_()}, .skips_terminating = true};
  if (constraint.has_label_selector()) {
    std::vector<Requirement> requirements = Selector(constraint.label_selector()).requirements();
    for (const std::string& key : constraint.match_label_keys()) {
      if (const std::string* value = Lookup(pod.metadata().labels(), key))
        requirements.push_back({key, Requirement::Operator::kEquals, {*value}});
    }
    pods.labels.emplace(std::move(requirements));
  }
  return {{.topology_key = constraint.topology_key(),
           .max_skew = std::max(constraint.max_skew(), 1),
           .is_required = constraint.when_unsatisfiable() == "DoNotSchedule",
           .min_domains = std::max(constraint.min_domains(), 1),
           .honours_node_affinity = constraint.node_affinity_policy() != "Ignore",
           .honours_taints = constraint.node_taints_policy() == "Honor"},
          PodSelector(std::move(pods))};
}

std::string WithTag(const std::string& image) {
  const bool has_tag = Has(std::string_view(image).substr(image.rfind('/') + 1), ":");
  return has_tag ? image : image + ":latest";
}

}  // namespace

Constraints ReadConstraints(const Pod& pod) {
  const PodSpec& spec = pod.spec();
  Constraints constraints{.scheduler_name = spec.scheduler_name(),
                          .node_selector = Selector(spec.node_selector()),
                          .affinity = NodeAffinity::Read(spec.affinity().node_affinity())};
  for (const auto& each : spec.tolerations()) {
    constraints.tolerations.push_back(
        {each.key(), each.operator_() == "Exists" ? std::nullopt : std::optional(each.value()),
         each.effect()});
  }
  return constraints;
}

Demand ReadDemand(const Pod& pod) {
  Demand demand{.assumed_when_bound = AssumedBy(pod, true),
                .host_ports = HostPortsOf(pod.spec()),
                .disks = DisksOf(pod.spec())};
  demand.assumed_when_placed =
      pod.spec().has_resources() ? AssumedBy(pod, false) : demand.assumed_when_bound;
  const PodRequests requests = RequestsOf(pod);
  demand.requests.reserve(requests.size() + 1);
  demand.requests.push_back({"pods", 1});
  for (const auto& [name, amount] : requests) {
    if (amount > 0) demand.requests.push_back({std::string(name), amount});
  }
  return demand;
}

Relations ReadRelations(const Pod& pod) {
  using enum AffinityTerm::Kind;
  Relations relations;
  const auto add = [&](const auto& terms, AffinityTerm::Kind required, int32_t sign) {
    for (const auto& term : terms.required_during_scheduling_ignored_during_execution())
      relations.affinity.push_back(ReadTerm(required, 0, term, pod));
    for (const auto& each : terms.preferred_during_scheduling_ignored_during_execution()) {
      relations.affinity.push_back(ReadTerm(kPreferred, sign * std::clamp(each.weight(), 0, 100),
                                            each.pod_affinity_term(), pod));
    }
  };
  add(pod.spec().affinity().pod_affinity(), kRequired, 1);
  add(pod.spec().affinity().pod_anti_affinity(), kForbidden, -1);
  for (const auto& constraint : pod.spec().topology_spread_constraints())
    relations.spread.push_back(ReadSpread(constraint, pod));
  return relations;
}

PodClass ReadClass(const Pod& pod) {
  PodClass pod_class{.priority = pod.spec().priority(),
                     .may_preempt = pod.spec().preemption_policy() != "Never",
                     .claims_resources = !pod.spec().resource_claims().empty(),
                     .volumes = ReadPodVolumes(pod),
                     .controller_key = Groups::ControllerKeyOf(pod.metadata()),
                     .gang = Gangs::NameOf(pod.metadata())};
  ForEachContainer(pod.spec(), [&](const Container& container) {
    pod_class.images.push_back(WithTag(container.image()));
  });
  return pod_class;
}

}  // namespace muster
