#include "controller/scheduler/ranker.h"

#include <algorithm>
#include <tuple>

#include "controller/scheduler/filters.h"
#include "store/rules/resource_list.h"

namespace muster {
namespace {

// A resource gets a column when a pod first asks for it. Any beyond these are checked node by node.
constexpr size_t kMaxColumns = 12;

bool IsSenior(const NodeState* a, const NodeState* b) {
  return std::forward_as_tuple(a->created_seconds(), a->name()) <
         std::forward_as_tuple(b->created_seconds(), b->name());
}

void WriteUsage(Block::Usage& usage, size_t lane, const NodeState& node, std::string_view resource,
                int64_t assumed) {
  usage.allocatable[lane] = static_cast<double>(node.Allocatable(resource));
  usage.requested[lane] = static_cast<double>(node.Requested(resource));
  usage.assumed[lane] = static_cast<double>(assumed);
}

}  // namespace

void Ranker::Add(NodeState& node) { arrivals_.insert(&node); }

void Ranker::Remove(NodeState& node) {
  if (arrivals_.erase(&node) > 0) return;
  slots_[node.slot] = nullptr;
  ++vacancies_;
  Touch(std::exchange(node.slot, NodeState::kNoSlot) / kLanes, true);
}

void Ranker::NoteNewDescription(const NodeState& node) {
  if (node.slot == NodeState::kNoSlot) return;
  WriteLane(node.slot);
  Touch(node.slot / kLanes, true);
}

void Ranker::NoteNewLoad(const NodeState& node) {
  if (node.slot == NodeState::kNoSlot) return;
  WriteLane(node.slot);
  Touch(node.slot / kLanes, false);
}

std::span<const NodeState* const> Ranker::Nodes() {
  Settle();
  return slots_;
}

const NodeState* Ranker::Best(const PodClass& pod) {
  Settle();
  const size_t blocks = blocks_.size();
  if (blocks == 0 || !pod.unsupported.empty()) return nullptr;
  const Query query = MakeQuery(pod);
  Ranking& ranking = rankings_[pod.id % rankings_.size()];
  std::vector<uint64_t>& tree = ranking.tree;
  const auto play = [&](size_t at) { tree[at] = std::max(tree[2 * at], tree[2 * at + 1]); };

  if (ranking.class_id == pod.id && tree.size() == 2 * blocks &&
      ranking.version >= journal_start_) {
    for (uint64_t entry = ranking.version; entry < version(); ++entry) {
      const size_t block = journal_[entry - journal_start_];
      if (block >= blocks || versions_[block].load != entry + 1) continue;  // It comes again.
      tree[blocks + block] = ScoreBlock(query, block);
      for (size_t at = (blocks + block) / 2; at > 0; at /= 2) play(at);
    }
  } else {
    tree.resize(2 * blocks);
    for (size_t block = 0; block < blocks; ++block) tree[blocks + block] = ScoreBlock(query, block);
    for (size_t at = blocks - 1; at > 0; --at) play(at);
  }
  ranking.class_id = pod.id;
  ranking.version = version();
  return tree[1] == 0 ? nullptr : slots_[static_cast<uint32_t>(~tree[1])];
}

// New nodes are nearly always the youngest, so only the last few slots move.
void Ranker::Settle() {
  const bool is_sparse = vacancies_ > slots_.size() / 2;
  if (arrivals_.empty() && !is_sparse) return;
  std::vector<NodeState*> moved(arrivals_.begin(), arrivals_.end());
  arrivals_.clear();
  std::ranges::sort(moved, IsSenior);
  const auto arrived = std::ssize(moved);
  while (!slots_.empty() &&
         (is_sparse || slots_.back() == nullptr || IsSenior(moved.front(), slots_.back()))) {
    slots_.back() != nullptr ? moved.push_back(slots_.back()) : void(--vacancies_);
    slots_.pop_back();
  }
  std::reverse(moved.begin() + arrived, moved.end());
  std::inplace_merge(moved.begin(), moved.begin() + arrived, moved.end(), IsSenior);

  const size_t first = slots_.size();
  slots_.insert(slots_.end(), moved.begin(), moved.end());
  blocks_.resize((slots_.size() + kLanes - 1) / kLanes);
  versions_.resize(blocks_.size());
  for (size_t block = first / kLanes; block < blocks_.size(); ++block) {
    blocks_[block].room.resize(columns_.size());
    Touch(block, true);
  }
  for (size_t slot = first; slot < slots_.size(); ++slot) {
    slots_[slot]->slot = slot;
    WriteLane(slot);
  }
}

void Ranker::WriteLane(size_t slot) {
  const NodeState& node = *slots_[slot];
  Block& block = blocks_[slot / kLanes];
  const size_t lane = slot % kLanes;
  WriteUsage(block.cpu, lane, node, kCpu, node.assumed().cpu_millis);
  WriteUsage(block.memory, lane, node, kMemory, node.assumed().memory_bytes);
  block.emptiness[lane] = EmptinessOf(node.pods());
  for (size_t column = 0; column < columns_.size(); ++column)
    block.room[column][lane] = node.Room(columns_[column]);
}

void Ranker::Touch(size_t block, bool is_description) {
  journal_.push_back(block);
  versions_[block].load = journal_start_ + journal_.size();
  if (is_description) versions_[block].description = versions_[block].load;
  // A ranking that is further behind than this is quicker to make anew.
  for (; journal_.size() > 4 * blocks_.size(); ++journal_start_) journal_.pop_front();
}

Ranker::Query Ranker::MakeQuery(const PodClass& pod) {
  Eligibility& eligibility = eligibilities_[pod.constraints->id % eligibilities_.size()];
  if (std::exchange(eligibility.constraints_id, pod.constraints->id) != pod.constraints->id)
    eligibility.versions.clear();
  eligibility.versions.resize(blocks_.size());
  eligibility.lanes.resize(blocks_.size());

  Query query{.pod = pod,
              .eligibility = eligibility,
              .needs_full_check = !pod.host_ports.empty() || !pod.disks.empty()};
  const auto need = [&](std::string_view resource, int64_t amount) {
    const size_t column = std::ranges::find(columns_, resource) - columns_.begin();
    if (column == kMaxColumns) {
      query.needs_full_check = true;
      return;
    }
    query.needs.push_back({column, amount});
    if (column < columns_.size()) return;
    columns_.emplace_back(resource);
    for (Block& block : blocks_) block.room.emplace_back();
    for (const NodeState* node : slots_) {
      if (node != nullptr)
        blocks_[node->slot / kLanes].room[column][node->slot % kLanes] = node->Room(resource);
    }
  };
  need("pods", 1);
  for (const auto& [resource, amount] : pod.requests) need(resource, amount);
  return query;
}

uint64_t Ranker::ScoreBlock(const Query& query, size_t block) {
  const size_t first = block * kLanes;
  Lanes<uint8_t>& allowed = query.eligibility.lanes[block];
  if (std::exchange(query.eligibility.versions[block], versions_[block].description) !=
      versions_[block].description) {
    for (size_t lane = 0; lane < kLanes; ++lane) {
      const NodeState* node = first + lane < slots_.size() ? slots_[first + lane] : nullptr;
      allowed[lane] =
          node != nullptr && CheckConstraints(*query.pod.constraints, *node) == Rejection::kNone
              ? 1
              : 0;
    }
  }
  Lanes<uint8_t> eligible = allowed;
  while (true) {
    const auto [merit, lane] = BestLane(blocks_[block], eligible, query.needs, query.pod);
    if (merit == 0) return 0;
    if (!query.needs_full_check || CheckAll(query.pod, *slots_[first + lane]) == Rejection::kNone) {
      return static_cast<uint64_t>(merit) << 32 | static_cast<uint32_t>(~(first + lane));
    }
    // The columns' favourite fails another rule, so all the lanes are put to it.
    for (size_t each = 0; each < kLanes; ++each) {
      if (eligible[each] != 0 && CheckAll(query.pod, *slots_[first + each]) != Rejection::kNone)
        eligible[each] = 0;
    }
  }
}

}  // namespace muster
