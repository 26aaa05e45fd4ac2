#include "controller/scheduler/model/columns.h"

#include <algorithm>
#include <tuple>

namespace muster {
namespace {

// Past this many of either kind, all are dropped, and those still in use are made again.
constexpr size_t kMaxColumns = 48;

bool IsSenior(const NodeState* a, const NodeState* b) {
  return std::forward_as_tuple(a->created(), a->name()) <
         std::forward_as_tuple(b->created(), b->name());
}

void Resize(ResourceColumn& column, size_t slots) {
  column.room.resize(slots);
  column.allocatable.resize(slots);
  column.requested.resize(slots);
  column.assumed.resize(slots);
  RoughAmounts& rough = column.rough;
  for (auto* each :
       {&rough.room, &rough.percent_per_unit, &rough.requested_percent, &rough.assumed_percent})
    each->resize(slots);
}

void Write(ResourceColumn& column, const NodeState& node) {
  const size_t slot = node.slot;
  column.room[slot] = Clamped(node.Room(column.name));
  column.allocatable[slot] = static_cast<double>(node.Allocatable(column.name));
  column.requested[slot] = static_cast<double>(node.Requested(column.name));
  column.assumed[slot] = static_cast<double>(node.Assumed(column.name));

  const double percent_per_unit = column.allocatable[slot] > 0 ? 100 / column.allocatable[slot] : 0;
  column.rough.room[slot] = static_cast<float>(column.room[slot]);
  column.rough.percent_per_unit[slot] = static_cast<float>(percent_per_unit);
  column.rough.requested_percent[slot] =
      static_cast<float>(column.requested[slot] * percent_per_unit);
  column.rough.assumed_percent[slot] = static_cast<float>(column.assumed[slot] * percent_per_unit);
}

void Write(Topology& topology, const NodeState& node) {
  const std::optional<std::string_view> value = node.Label(topology.key);
  int32_t& domain = topology.domains[node.slot] = 0;
  if (!value) return;
  domain = topology.is_by_node
               ? static_cast<int32_t>(node.slot + 1)
               : topology.numbers.try_emplace(*value, topology.size()).first->second;
}

template <typename Column>
const Column& Filled(Column& column, std::span<const NodeState* const> nodes) {
  for (const NodeState* node : nodes) {
    if (node != nullptr) Write(column, *node);
  }
  return column;
}

}  // namespace

void Columns::Remove(NodeState& node) {
  if (arrivals_.erase(&node) > 0) return;
  slots_[node.slot] = nullptr;
  ++vacancies_;
  Touch(std::exchange(node.slot, NodeState::kNoSlot) / kBlockSlots, true);
}

void Columns::NoteNewDescription(const NodeState& node) {
  if (node.slot == NodeState::kNoSlot) return;
  WriteLoad(node);
  WriteDomains(node);
  Touch(node.slot / kBlockSlots, true);
}

void Columns::NoteNewLoad(const NodeState& node) {
  if (node.slot == NodeState::kNoSlot) return;
  WriteLoad(node);
  Touch(node.slot / kBlockSlots, false);
}

void Columns::Settle() {
  if (resources_.size() > kMaxColumns) resources_.clear();
  // The numbers of domains that have gone are not used again.
  const auto is_stale = [&](const Topology& each) { return each.numbers.size() > 2 * size(); };
  if (topologies_.size() > kMaxColumns || std::ranges::any_of(topologies_, is_stale))
    topologies_.clear();
  const bool is_sparse = vacancies_ > used_ / 2;
  if (is_sparse || !arrivals_.empty()) Reseat(is_sparse);
}

// New nodes are nearly always the youngest, so only the last few slots move.
void Columns::Reseat(bool packs_all) {
  std::vector<NodeState*> moved(arrivals_.begin(), arrivals_.end());
  arrivals_.clear();
  std::ranges::sort(moved, IsSenior);
  const auto arrived = std::ssize(moved);
  slots_.resize(used_);
  while (!slots_.empty() &&
         (packs_all || slots_.back() == nullptr || IsSenior(moved.front(), slots_.back()))) {
    slots_.back() != nullptr ? moved.push_back(slots_.back()) : void(--vacancies_);
    slots_.pop_back();
  }
  std::reverse(moved.begin() + arrived, moved.end());
  std::inplace_merge(moved.begin(), moved.begin() + arrived, moved.end(), IsSenior);

  const size_t first = slots_.size();
  slots_.insert(slots_.end(), moved.begin(), moved.end());
  used_ = slots_.size();
  versions_.resize((used_ + kBlockSlots - 1) / kBlockSlots);
  slots_.resize(versions_.size() * kBlockSlots);
  pod_counts_.resize(size());
  for (ResourceColumn& column : resources_) Resize(column, size());
  for (Topology& topology : topologies_) {
    topology.domains.resize(used_);  // So that the rest are 0.
    topology.domains.resize(size());
  }
  for (size_t block = first / kBlockSlots; block < versions_.size(); ++block) Touch(block, true);
  for (size_t slot = first; slot < used_; ++slot) {
    slots_[slot]->slot = slot;
    WriteLoad(*slots_[slot]);
    WriteDomains(*slots_[slot]);
  }
}

const ResourceColumn& Columns::Resource(std::string_view name) {
  const auto at = std::ranges::find(resources_, name, &ResourceColumn::name);
  if (at != resources_.end()) return *at;
  ResourceColumn& column = resources_.emplace_back(std::string(name));
  Resize(column, size());
  return Filled(column, slots_);
}

const Topology& Columns::TopologyOf(std::string_view key, bool is_by_node) {
  for (const Topology& topology : topologies_) {
    if (topology.key == key && topology.is_by_node == is_by_node) return topology;
  }
  return Filled(
      topologies_.emplace_back(std::string(key), is_by_node, std::vector<int32_t>(size())), slots_);
}

void Columns::WriteLoad(const NodeState& node) {
  pod_counts_[node.slot] = static_cast<int32_t>(node.residents().size());
  for (ResourceColumn& column : resources_) Write(column, node);
}

void Columns::WriteDomains(const NodeState& node) {
  for (Topology& topology : topologies_) Write(topology, node);
}

void Columns::Touch(size_t block, bool is_description) {
  journal_.push_back(block);
  versions_[block].any = version();
  if (is_description) described_at_ = versions_[block].description = version();
  // A cache that is further behind than this is quicker to fill anew.
  for (; journal_.size() > 4 * versions_.size(); ++journal_start_) journal_.pop_front();
}

}  // namespace muster
