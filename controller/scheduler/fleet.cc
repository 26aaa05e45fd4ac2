#include "controller/scheduler/fleet.h"

#include "controller/scheduler/filters.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/state/index.h"

namespace muster {

bool IsFinished(std::string_view pod) {
  return IsOneOf(
      BytesAt(pod, {corev1::Pod::kStatusFieldNumber, corev1::PodStatus::kPhaseFieldNumber}),
      {"Succeeded", "Failed"});
}

const NodeState* Fleet::Observe(const Event& event) {
  if (event.object->Is(kPods)) return ObservePod(event);
  return event.object->Is(kNodes) ? ObserveNode(event) : nullptr;
}

const NodeState* Fleet::ObserveNode(const Event& event) {
  NodeState& node = Open(event.object->name());
  const bool existed = node.exists();
  if (!node.Describe(event.after() != nullptr ? event.object : nullptr)) return nullptr;
  ++node_version_;
  if (node.exists()) {
    existed ? ranker_.NoteNewDescription(node) : ranker_.Add(node);
    return &node;
  }
  ranker_.Remove(node);
  ForgetIfUnused(node);
  return nullptr;
}

const NodeState* Fleet::ObservePod(const Event& event) {
  const std::string_view node_name = NodeOfPod(event.object->bytes);
  if (node_name.empty()) return nullptr;
  const auto load_of = [&](const Object* pod) {
    return pod != nullptr && !NodeOfPod(pod->bytes).empty() && !IsFinished(pod->bytes)
               ? ClassOf(*pod)
               : nullptr;
  };
  const PodClassPtr before = load_of(event.before.get());
  const PodClassPtr after = load_of(event.after());
  if (before == after) return nullptr;

  NodeState& node = Open(node_name);
  if (before != nullptr) node.Remove(*before);
  if (after != nullptr) node.Add(*after);
  ranker_.NoteNewLoad(node);
  if (node.exists()) return before != nullptr ? &node : nullptr;
  ForgetIfUnused(node);
  return nullptr;
}

std::string Fleet::Explain(const PodClass& pod) {
  const std::span nodes = ranker_.Nodes();
  if (last_explanation_.class_id != pod.id || last_explanation_.version != ranker_.version()) {
    last_explanation_ = {pod.id, ranker_.version(), ExplainRejections(pod, nodes)};
  }
  return last_explanation_.text;
}

const NodeState* Fleet::Find(std::string_view name) const {
  const auto at = nodes_.find(name);
  return at != nodes_.end() && at->second.exists() ? &at->second : nullptr;
}

NodeState& Fleet::Open(std::string_view name) {
  const auto at = nodes_.find(name);
  return at != nodes_.end() ? at->second
                            : nodes_.try_emplace(name, std::string(name)).first->second;
}

void Fleet::ForgetIfUnused(const NodeState& node) {
  if (node.pods() == 0) nodes_.erase(nodes_.find(node.name()));
}

}  // namespace muster
