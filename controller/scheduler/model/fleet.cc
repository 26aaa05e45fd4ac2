#include "controller/scheduler/model/fleet.h"

#include "controller/scheduler/model/pod_fields.h"
#include "controller/scheduler/policy/policy_file.h"
#include "store/codec/protobuf.h"
#include "store/rules/catalog.h"
#include "store/schema/proto/internal.pb.h"
#include "store/state/index.h"

namespace muster {
namespace {

bool IsSettings(std::string_view resource) {
  return resource == ResourceOf<internal::Settings>().storage_name;
}

}  // namespace

bool Fleet::Reads(std::string_view resource) {
  return IsOneOf(resource, {kPods, kNodes, kNamespaces}) || Groups::Reads(resource) ||
         Storage::Reads(resource) || Gangs::Reads(resource) || IsSettings(resource);
}

Relief Fleet::Observe(const Event& event) {
  const std::string_view resource = Cut(event.object->key, '/').first;
  if (resource == kPods) return ObservePod(event);
  if (resource == kNodes) return ObserveNode(event);
  if (resource == kNamespaces) {
    // A nominee's terms may be all that repels a pod, which then does not mind its neighbours.
    const bool is_relabelled = neighbours_.ObserveNamespace(event);
    return {.neighbours = is_relabelled, .everything = is_relabelled && !promised_.empty()};
  }
  if (Groups::Reads(resource)) return {.neighbours = groups_.Observe(event)};
  if (Storage::Reads(resource) && storage_.Observe(event))
    return {.storage = true, .rewords = true};
  if (Gangs::Reads(resource)) {
    gangs_.ObservePodGroup(event);
    return {.neighbours = true, .rewords = true};
  }
  return IsSettings(resource) ? ObserveSettings(event) : Relief();
}

Relief Fleet::ObserveSettings(const Event& event) {
  const std::string text = Parse<internal::Settings>(event.object->bytes).scheduler_config();
  if (text == policy_text_) return {};
  policy_text_ = text;
  // With no profile nothing is bound, which is safer than binding under a policy nobody chose.
  policy_ = ParsePolicy(text).value_or(Policy{.profiles = {}});
  ++policy_version_;
  eligibilities_ = {};
  return {.everything = true, .rewords = true};
}

Relief Fleet::ObserveNode(const Event& event) {
  NodeState& node = Open(event.object->name());
  const bool existed = node.exists();
  images_.Update(node, node.object().get(), event.after());
  if (!node.Describe(event.after() != nullptr ? event.object : nullptr)) return {};
  node.version = ++last_node_version_;
  Relief relief{.node = node.name(), .neighbours = true, .rewords = true};
  if (node.exists()) {
    existed ? columns_.NoteNewDescription(node) : columns_.Add(node);
  } else {
    columns_.Remove(node);
    ForgetIfUnused(node);
  }
  return relief;
}

Relief Fleet::ObservePod(const Event& event) {
  const std::string& key = event.object->key;
  const ClassifiedPod pod = event.after() != nullptr && !IsFinished(event.object->bytes)
                                ? Classify(event.object)
                                : ClassifiedPod();
  const std::string_view node_name = NodeOfPod(event.object->bytes);
  Relief relief{.neighbours = gangs_.ObservePod(key, pod)};
  Nominate(key, pod, relief);
  if (node_name.empty()) return relief;

  NodeState& node = Open(node_name);
  node.version = ++last_node_version_;
  const PodClassPtr before = node.SetResident(key, pod);
  if (before != pod.pod_class) {
    if (pod.pod_class != nullptr) Count(*pod.pod_class, node, 1);
    if (before != nullptr) Count(*before, node, -1);
    columns_.NoteNewLoad(node);
    relief.neighbours = true;
    if (before != nullptr) relief.node = node.name();
  }
  ForgetIfUnused(node);
  return relief;
}

void Fleet::Nominate(const std::string& key, const ClassifiedPod& pod, Relief& relief) {
  std::string_view wanted = pod.object != nullptr ? muster::NominatedNodeOf(*pod.object) : "";
  if (!wanted.empty() && !AwaitsNode(*pod.object)) wanted = "";
  bool is_same = false;
  if (const auto old = nominations_.extract(key)) {
    NodeState& node = *old.mapped();
    is_same = node.RemoveNominee(key) == pod.pod_class && node.name() == wanted;
    if (!is_same) relief.node = node.name();
    if (node.nominees().empty()) promised_.erase(&node);
    ForgetIfUnused(node);
  }
  if (wanted.empty()) return;
  NodeState& node = Open(wanted);
  node.AddNominee(pod);
  nominations_[key] = &node;
  promised_.insert(&node);
  relief.neighbours |= !is_same;
}

void Fleet::Count(const PodClass& pod, const NodeState& node, int sign) {
  neighbours_.Count(pod, node, sign);
  if (!pod.volumes.empty()) storage_.CountUse(pod.volumes, sign);
  const int64_t pods = priorities_[pod.priority] += sign;
  if (pods == 0) priorities_.erase(pod.priority);
}

void Fleet::Settle() {
  columns_.Settle();
  neighbours_.Settle();
}

const NodeState* Fleet::Find(std::string_view name) const {
  const auto at = nodes_.find(name);
  return at != nodes_.end() && at->second.exists() ? &at->second : nullptr;
}

bool Fleet::IsBound(const Object& pod) const {
  const auto at = nodes_.find(NodeOfPod(pod.bytes));
  return at != nodes_.end() && at->second.HasResident(pod.key);
}

const NodeState* Fleet::NominatedNodeOf(const Object& pod) const {
  const auto at = nominations_.find(pod.key);
  return at != nominations_.end() && at->second->exists() ? at->second : nullptr;
}

NodeState& Fleet::Open(std::string_view name) {
  const auto at = nodes_.find(name);
  return at != nodes_.end() ? at->second
                            : nodes_.try_emplace(name, std::string(name)).first->second;
}

void Fleet::ForgetIfUnused(const NodeState& node) {
  if (!node.exists() && node.residents().empty() && node.nominees().empty())
    nodes_.erase(nodes_.find(node.name()));
}

}  // namespace muster
