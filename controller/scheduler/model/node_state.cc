#include "controller/scheduler/model/node_state.h"

#include "controller/scheduler/model/pod_fields.h"
#include "store/codec/protobuf.h"
#include "store/codec/repeated_field.h"
#include "store/rules/resource_list.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/state/metadata_fields.h"

namespace muster {
namespace {

using corev1::Node;

std::string_view AllocatableOf(const Object& node) {
  return AllOfField(BytesAt(node.bytes, {Node::kStatusFieldNumber}),
                    corev1::NodeStatus::kAllocatableFieldNumber);
}

// Most changes of a Node are heartbeats, which this leaves out.
auto RelevantPart(const Object& node) {
  return std::tuple(AllOfField(node.metadata().bytes(), metav1::ObjectMeta::kLabelsFieldNumber),
                    BytesAt(node.bytes, {Node::kSpecFieldNumber}), AllocatableOf(node));
}

template <typename T>
void Adjust(std::vector<T>& held, const T& item, int sign) {
  sign > 0 ? held.push_back(item) : void(held.erase(std::ranges::find(held, item)));
}

}  // namespace

bool NodeState::Describe(ObjectPtr node) {
  const bool is_same =
      exists() && node != nullptr ? RelevantPart(*object_) == RelevantPart(*node) : object_ == node;
  object_ = std::move(node);
  if (is_same || object_ == nullptr) return !is_same;

  created_ = CreationOf(*object_);
  const auto spec = Parse<corev1::NodeSpec>(BytesAt(object_->bytes, {Node::kSpecFieldNumber}));
  is_cordoned_ = spec.unschedulable();
  taints_.clear();
  for (const corev1::Taint& taint : spec.taints())
    taints_.push_back({taint.key(), taint.value(), taint.effect()});
  for (Account& account : accounts_) account.allocatable = 0;
  const auto status = Parse<corev1::NodeStatus>(AllocatableOf(*object_));
  for (const auto& entry : status.allocatable()) {
    const Quantity amount = Quantity::Of(entry.value().text());
    // That of an imported node may be negative.
    Open(entry.key()).allocatable =
        std::max<int64_t>(entry.key() == kCpu ? amount.Millis() : amount.Units(), 0);
  }
  return true;
}

size_t NodeState::IndexOf(std::string_view key) const {
  const size_t hash = StringHash()(key);
  size_t at = 0;
  while (at < residents_.size() && (key_hashes_[at] != hash || residents_[at].object->key != key))
    ++at;
  return at;
}

PodClassPtr NodeState::SetResident(std::string_view key, const ClassifiedPod& pod) {
  const size_t at = IndexOf(key);
  if (at == residents_.size()) {
    residents_.emplace_back();
    key_hashes_.push_back(StringHash()(key));
  }
  PodClassPtr before = std::exchange(residents_[at], pod).pod_class;
  if (before != pod.pod_class) {
    if (before != nullptr) Count(*before, -1);
    if (pod.pod_class != nullptr) Count(*pod.pod_class, 1);
  }
  if (pod.pod_class == nullptr) {
    residents_.erase(residents_.begin() + at);
    key_hashes_.erase(key_hashes_.begin() + at);
  }
  return before;
}

PodClassPtr NodeState::RemoveNominee(std::string_view key) {
  const auto at = std::ranges::find_if(
      nominees_, [&](const ClassifiedPod& nominee) { return nominee.object->key == key; });
  PodClassPtr pod_class = at->pod_class;
  nominees_.erase(at);
  return pod_class;
}

int64_t NodeState::Requested(std::string_view resource) const {
  return Clamped(Find(resource).requested);
}

absl::int128 NodeState::Room(std::string_view resource) const {
  const Account& account = Find(resource);
  return account.allocatable - account.requested;
}

int64_t NodeState::Assumed(std::string_view resource) const {
  return Clamped(resource == kCpu      ? assumed_cpu_millis_
                 : resource == kMemory ? assumed_memory_bytes_
                                       : Find(resource).requested);
}

const NodeState::Account& NodeState::Find(std::string_view resource) const {
  static const Account kNone;
  const auto* at = std::ranges::find(accounts_, resource, &Account::resource);
  return at != accounts_.end() ? *at : kNone;
}

NodeState::Account& NodeState::Open(std::string_view resource) {
  auto* at = std::ranges::find(accounts_, resource, &Account::resource);
  return at != accounts_.end() ? *at : accounts_.emplace_back(Account{std::string(resource)});
}

void NodeState::Count(const PodClass& pod, int sign) {
  const Demand& demand = *pod.demand;
  for (const auto& [resource, amount] : demand.requests) Open(resource).requested += sign * amount;
  assumed_cpu_millis_ += sign * demand.assumed_when_bound.cpu_millis;
  assumed_memory_bytes_ += sign * demand.assumed_when_bound.memory_bytes;
  for (const HostPort& port : demand.host_ports) Adjust(host_ports_, port, sign);
  for (const Disk& disk : demand.disks) Adjust(disks_, disk, sign);
  if (!pod.volumes.empty()) Adjust(volumes_, &pod.volumes, sign);
}

}  // namespace muster
