#include "controller/scheduler/node_state.h"

#include "store/codec/protobuf.h"
#include "store/rules/resource_list.h"
#include "store/schema/proto/core_v1.pb.h"

namespace muster {
namespace {

using corev1::Node;

int64_t Saturated(absl::int128 amount) {
  constexpr int64_t kLargest = std::numeric_limits<int64_t>::max();
  return static_cast<int64_t>(std::clamp<absl::int128>(amount, -kLargest, kLargest));
}

// Most changes of a Node are heartbeats, which this leaves out.
std::string RelevantPart(const Object* node) {
  if (node == nullptr) return "gone";
  return Encoded([&](Appender& out) {
    const auto add = [&](std::string_view message, uint32_t number) {
      for (const WireField& field : WireFields(message)) {
        if (field.number == number) out.Add(field.whole);
      }
    };
    add(node->metadata().bytes(), metav1::ObjectMeta::kLabelsFieldNumber);
    add(node->bytes, Node::kSpecFieldNumber);
    add(BytesAt(node->bytes, {Node::kStatusFieldNumber}),
        corev1::NodeStatus::kAllocatableFieldNumber);
  });
}

template <typename T>
void Adjust(std::vector<T>& held, const std::vector<T>& items, int sign) {
  for (const T& item : items)
    sign > 0 ? held.push_back(item) : void(held.erase(std::ranges::find(held, item)));
}

}  // namespace

bool NodeState::Describe(ObjectPtr node) {
  const bool is_same = RelevantPart(object_.get()) == RelevantPart(node.get());
  object_ = std::move(node);
  if (is_same || object_ == nullptr) return !is_same;

  const auto parsed = Parse<Node>(object_->bytes);
  created_seconds_ = parsed.metadata().creation_timestamp().seconds();
  is_cordoned_ = parsed.spec().unschedulable();
  hard_taints_.clear();
  for (const corev1::Taint& taint : parsed.spec().taints()) {
    if (taint.effect() != "PreferNoSchedule")
      hard_taints_.push_back({taint.key(), taint.value(), taint.effect()});
  }
  for (Account& account : accounts_) account.allocatable = 0;
  for (const auto& entry : parsed.status().allocatable()) {
    const Quantity amount = Quantity::Of(entry.value().text());
    Open(entry.key()).allocatable = entry.key() == kCpu ? amount.Millis() : amount.Units();
  }
  return true;
}

int64_t NodeState::Allocatable(std::string_view resource) const {
  return Find(resource).allocatable;
}

int64_t NodeState::Requested(std::string_view resource) const {
  return Saturated(Find(resource).requested);
}

int64_t NodeState::Room(std::string_view resource) const {
  const Account& account = Find(resource);
  return Saturated(account.allocatable - account.requested);
}

CpuAndMemory NodeState::assumed() const {
  return {Saturated(assumed_cpu_millis_), Saturated(assumed_memory_bytes_)};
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
  Open("pods").requested += sign;
  for (const auto& [resource, amount] : pod.requests) Open(resource).requested += sign * amount;
  assumed_cpu_millis_ += sign * pod.assumed_when_bound.cpu_millis;
  assumed_memory_bytes_ += sign * pod.assumed_when_bound.memory_bytes;
  Adjust(host_ports_, pod.host_ports, sign);
  Adjust(disks_, pod.disks, sign);
}

}  // namespace muster
