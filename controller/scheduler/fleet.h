#pragma once

#include <absl/container/node_hash_map.h>

#include <string>

#include "controller/scheduler/ranker.h"
#include "store/state/event.h"

namespace muster {

// Bindings in the log were made under these rules. Raise it when a decision could come out
// differently, so that a replay does not take an old decision for a wrong one.
inline constexpr int kSchedulerRules = 1;

// The nodes and what is bound to them, folded from events, and the decisions that follow.
// The live scheduler and a replay both decide here.
class Fleet {
 public:
  // Returns the node, if the event may have let it take a pod that it could not take before.
  const NodeState* Observe(const Event& event);

  PodClassPtr ClassOf(const Object& pod) { return classes_.Of(pod.bytes); }

  // Returns nullptr if no node can take the pod.
  const NodeState* Choose(const PodClass& pod) { return ranker_.Best(pod); }

  // Says why none can.
  std::string Explain(const PodClass& pod);

  // Returns nullptr if there is no such node.
  const NodeState* Find(std::string_view name) const;

  // Changes whenever a node is described anew, and not when its pods change.
  uint64_t node_version() const { return node_version_; }

 private:
  const NodeState* ObserveNode(const Event& event);
  const NodeState* ObservePod(const Event& event);
  NodeState& Open(std::string_view name);
  void ForgetIfUnused(const NodeState& node);

  PodClasses classes_;
  absl::node_hash_map<std::string, NodeState, StringHash, std::equal_to<>> nodes_;
  Ranker ranker_;
  uint64_t node_version_ = 0;

  // Pods that wait come in runs of one class.
  struct {
    uint64_t class_id = 0;
    uint64_t version = 0;
    std::string text;
  } last_explanation_;
};

// Whether an encoded pod has succeeded or failed, and so holds nothing.
bool IsFinished(std::string_view pod);

}  // namespace muster
