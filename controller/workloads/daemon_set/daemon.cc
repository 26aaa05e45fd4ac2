#include "controller/workloads/daemon_set/daemon.h"

#include "controller/workloads/replica.h"
#include "controller/workloads/template_history.h"
#include "store/codec/protobuf.h"
#include "store/rules/pod/pod.h"
#include "store/rules/pod/tolerations.h"
#include "store/state/index.h"

namespace muster {
namespace {

constexpr std::string_view kGenerationLabel = "pod-template-generation";
constexpr std::string_view kNameField = "metadata.name";

void Tolerate(corev1::PodSpec& spec, std::string_view key, std::string_view effect) {
  auto& all = *spec.mutable_tolerations();
  const auto same = std::ranges::find_if(all, [&](const corev1::Toleration& each) {
    return each.key() == key && each.effect() == effect && each.operator_() == "Exists";
  });
  corev1::Toleration& toleration = same != all.end() ? *same : *all.Add();
  toleration.set_key(std::string(key));
  toleration.set_operator_("Exists");
  toleration.set_effect(std::string(effect));
  toleration.clear_toleration_seconds();
}

}  // namespace

Daemon::Daemon(const Object& object, const appsv1::DaemonSet& set, std::string_view hash)
    : object_(object),
      template_(set.spec().template_()),
      node_selector_(template_.spec().node_selector()),
      affinity_(NodeAffinity::Read(template_.spec().affinity().node_affinity())) {
  Labels* labels = template_.mutable_metadata()->mutable_labels();
  Slot(labels, kRevisionLabel) = hash;
  Slot(labels, kGenerationLabel) =
      LabelOf(set.metadata().annotations(), "deprecated.daemonset.template.generation");
  // A daemon is often what cures these.
  corev1::PodSpec& spec = *template_.mutable_spec();
  for (const std::string_view key : {kNotReadyTaint, kUnreachableTaint})
    Tolerate(spec, key, "NoExecute");
  for (const char* trouble : {"disk-pressure", "memory-pressure", "pid-pressure", "unschedulable"})
    Tolerate(spec, Concat("node.kubernetes.io/", trouble), "NoSchedule");
  if (spec.host_network()) Tolerate(spec, "node.kubernetes.io/network-unavailable", "NoSchedule");
}

Daemon::Fit Daemon::FitOn(const Object& node) const {
  if (!IsOneOf(template_.spec().node_name(), {"", node.name()}) || !affinity_.Allows(node) ||
      !node_selector_.MatchesWith([&](std::string_view key) { return node.metadata().Label(key); }))
    return Fit::kUnwanted;
  Fit fit = Fit::kWanted;
  for (const WireField& field : WireFields(BytesAt(node.bytes, {corev1::Node::kSpecFieldNumber}))) {
    if (field.number != corev1::NodeSpec::kTaintsFieldNumber) continue;
    const auto taint = Parse<corev1::Taint>(field.bytes);
    if (std::ranges::any_of(template_.spec().tolerations(),
                            [&](const auto& each) { return Tolerates(each, taint); }))
      continue;
    if (taint.effect() == "NoExecute") return Fit::kUnwanted;
    if (taint.effect() == "NoSchedule") fit = Fit::kMayStay;
  }
  return fit;
}

corev1::Pod Daemon::PodFor(std::string_view node) const {
  corev1::Pod pod = PodFrom(object_, template_);
  corev1::NodeSelector& required =
      *pod.mutable_spec()
           ->mutable_affinity()
           ->mutable_node_affinity()
           ->mutable_required_during_scheduling_ignored_during_execution();
  required.clear_node_selector_terms();
  corev1::NodeSelectorRequirement& name = *required.add_node_selector_terms()->add_match_fields();
  name.set_key(std::string(kNameField));
  name.set_operator_("In");
  name.add_values(std::string(node));
  return pod;
}

bool Daemon::IsUpdated(const Object& pod) const {
  return std::ranges::any_of(std::array{kRevisionLabel, kGenerationLabel}, [&](auto label) {
    return pod.metadata().Label(label) == LabelOf(template_.metadata().labels(), label);
  });
}

std::string NodeOfDaemon(const Object& pod) {
  if (const std::string_view node = NodeOfPod(pod.bytes); !node.empty()) return std::string(node);
  const auto affinity = Parse<corev1::Affinity>(
      BytesAt(pod.bytes, {corev1::Pod::kSpecFieldNumber, corev1::PodSpec::kAffinityFieldNumber}));
  for (const auto& term : affinity.node_affinity()
                              .required_during_scheduling_ignored_during_execution()
                              .node_selector_terms()) {
    for (const auto& field : term.match_fields()) {
      if (field.key() == kNameField && field.operator_() == "In" && field.values_size() == 1)
        return field.values(0);
    }
  }
  return "";
}

}  // namespace muster
