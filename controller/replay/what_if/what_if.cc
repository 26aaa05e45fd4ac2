#include "controller/replay/what_if/what_if.h"

#include <absl/container/btree_map.h>

#include "controller/plan/counted.h"
#include "controller/plan/node_template.h"
#include "controller/replay/what_if/simulation.h"
#include "store/codec/repeated_field.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/state/index.h"

namespace muster {
namespace {

// Within these, no time can overflow.
constexpr double kLeastScale = 1e-3;
constexpr double kMostScale = 1e12;

// The last version of each.
using Nodes = absl::btree_map<std::string, ObjectPtr>;

Nodes NodesOf(const Workload& workload) {
  Nodes nodes;
  for (const auto& [at, event] : workload.changes) {
    if (event.object->Is(kNodes)) nodes[std::string(event.object->name())] = event.object;
  }
  return nodes;
}

ObjectPtr CommonestOf(const Nodes& nodes) {
  absl::flat_hash_map<std::string_view, int64_t> counts;
  ObjectPtr commonest;
  int64_t most = 0;
  for (const auto& [name, node] : nodes) {
    const int64_t count =
        ++counts[AllOfField(BytesAt(node->bytes, {corev1::Node::kStatusFieldNumber}),
                            corev1::NodeStatus::kAllocatableFieldNumber)];
    if (count > most) std::tie(most, commonest) = std::tie(count, node);
  }
  return commonest;
}

absl::Status NoSuchNode(std::string_view name) {
  return BadInput("the log has no node {}", Quoted(name));
}

absl::Status AddNodes(const WhatIf& what_if, const Nodes& nodes, Scenario& scenario,
                      std::vector<std::string>& changes) {
  if (what_if.added_nodes < 0 || what_if.added_nodes > kMaxAddedNodes)
    return BadInput("from 0 to {} nodes can be added", kMaxAddedNodes);
  if (what_if.added_nodes == 0) return absl::OkStatus();
  if (!what_if.like_node.empty() && !nodes.contains(what_if.like_node))
    return NoSuchNode(what_if.like_node);
  const ObjectPtr model = what_if.node_template != nullptr ? what_if.node_template
                          : what_if.like_node.empty()      ? CommonestOf(nodes)
                                                           : nodes.at(what_if.like_node);
  if (model == nullptr) return BadInput("the log has no node to copy; give a template");
  for (int64_t i = 1; std::ssize(scenario.added_nodes) < what_if.added_nodes; ++i) {
    if (const std::string name = fmt::format("added-{}", i); !nodes.contains(name))
      scenario.added_nodes.push_back(NodeLike(*model, name));
  }
  changes.push_back(Concat(Counted(what_if.added_nodes, "more node"), " like ",
                           what_if.node_template != nullptr ? "the template" : model->name(),
                           ", from the start and without DaemonSet pods."));
  return absl::OkStatus();
}

absl::Status RemoveNodes(const WhatIf& what_if, const Nodes& nodes, Scenario& scenario,
                         std::vector<std::string>& changes) {
  if (const std::optional<Selector>& labels = what_if.removed_labels) {
    for (const auto& [name, node] : nodes) {
      const MetadataView metadata = node->metadata();
      if (labels->MatchesWith([&](std::string_view key) { return metadata.Label(key); }))
        scenario.removed_nodes.insert(name);
    }
    if (scenario.removed_nodes.empty())
      return BadInput("no node in the log matches {}", Quoted(labels->ToString()));
  }
  for (const std::string& name : what_if.removed_nodes) {
    if (!nodes.contains(name)) return NoSuchNode(name);
    scenario.removed_nodes.insert(name);
  }
  if (!scenario.removed_nodes.empty())
    changes.push_back(Concat(Counted(std::ssize(scenario.removed_nodes), "node"), " taken away."));
  return absl::OkStatus();
}

std::vector<std::string> AssumptionsOf(const Comparison& comparison, const Simulated& simulated) {
  std::vector<std::string> assumptions = {
      "A pod runs for as long as it did in the log, from whenever it is bound.",
      "Only the scheduler runs, and takes no time. Nothing replaces a preempted pod.",
      "Autoscalers' work is taken as given: pods, nodes and volumes come when the log says."};
  if (const int64_t unbound = comparison.logged.pods - comparison.logged.bound; unbound > 0) {
    assumptions.push_back(Concat("Never bound in the log, and run for as long as they existed: ",
                                 Counted(unbound, "pod"), "."));
  }
  if (simulated.pinned_pods > 0) {
    assumptions.push_back(Concat(
        "First seen on a node, and left there: ", Counted(simulated.pinned_pods, "pod"), "."));
  }
  if (simulated.displaced_pods > 0) {
    assumptions.push_back(Concat("Placed again for the rest of their time, when a node went: ",
                                 Counted(simulated.displaced_pods, "pod"), "."));
  }
  for (const auto& [names, pods] : simulated.adopted_pods) {
    assumptions.push_back(fmt::format("The profile {} stands in for the scheduler {}: {}.",
                                      names.second, Quoted(names.first), Counted(pods, "pod")));
  }
  return assumptions;
}

}  // namespace

absl::StatusOr<Comparison> Compare(const Workload& workload, const WhatIf& what_if) {
  if (!(what_if.arrival_scale >= kLeastScale && what_if.arrival_scale <= kMostScale))
    return BadInput("the arrival scale must be from {} to {}", kLeastScale, kMostScale);
  Comparison comparison;
  std::vector<std::string>& changes = comparison.changes;
  Scenario scenario{.policy = what_if.policy,
                    .arrival_scale = what_if.arrival_scale,
                    .reschedules = what_if.reschedules};
  if (what_if.policy) changes.emplace_back("The given policy, throughout.");
  if (what_if.arrival_scale != 1)
    changes.push_back(fmt::format("Arrivals {} times as close.", what_if.arrival_scale));
  if (what_if.reschedules)
    changes.emplace_back("Pods that were first seen on a node are placed anew.");
  const Nodes nodes = NodesOf(workload);
  RETURN_IF_ERROR(AddNodes(what_if, nodes, scenario, changes));
  RETURN_IF_ERROR(RemoveNodes(what_if, nodes, scenario, changes));

  const Simulated simulated = Simulate(workload, scenario);
  comparison.logged = Measure(workload.logged, workload.pods, workload.length);
  comparison.replayed = Measure(simulated.timeline, workload.pods, simulated.length);
  comparison.assumptions = AssumptionsOf(comparison, simulated);
  return comparison;
}

}  // namespace muster
