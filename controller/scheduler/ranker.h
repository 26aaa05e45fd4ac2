#pragma once

#include <absl/container/flat_hash_set.h>

#include <array>
#include <deque>
#include <span>
#include <string>
#include <vector>

#include "controller/scheduler/block.h"
#include "controller/scheduler/node_state.h"

namespace muster {

// Finds the best of all nodes for a pod. A tie goes to the node with the fewest pods, then the
// oldest, then the smallest name.
//
// Nodes stand in slots in that last order, in blocks. For each recent class of pods a tournament
// tree holds every block's best, and only blocks that have changed are scored again. All of that
// is a cache: the answer depends on the nodes and the pod alone.
class Ranker {
 public:
  // A node must stay at its address from Add until Remove.
  void Add(NodeState& node);
  void Remove(NodeState& node);
  void NoteNewDescription(const NodeState& node);
  void NoteNewLoad(const NodeState& node);

  // Returns nullptr if no node can take the pod.
  const NodeState* Best(const PodClass& pod);

  // In order, with nullptr in the slots that are vacant.
  std::span<const NodeState* const> Nodes();

  // Changes whenever a node does.
  uint64_t version() const { return journal_start_ + journal_.size() + arrivals_.size(); }

 private:
  struct BlockVersions {
    uint64_t load = 0;         // The end of the journal after the block's last change.
    uint64_t description = 0;  // The same, for changes that constraints can depend on.
  };

  // Which nodes one set of constraints allows.
  struct Eligibility {
    uint64_t constraints_id = 0;
    std::vector<Lanes<uint8_t>> lanes;
    std::vector<uint64_t> versions;
  };

  struct Ranking {
    uint64_t class_id = 0;
    uint64_t version = 0;
    std::vector<uint64_t> tree;  // Merit above, the slot's complement below. Blocks are leaves.
  };

  // What stays the same while one pod is scored on many blocks.
  struct Query {
    const PodClass& pod;
    Eligibility& eligibility;
    absl::InlinedVector<ColumnNeed, 4> needs;
    bool needs_full_check = false;  // The columns do not cover all that the pod needs.
  };

  void Settle();
  void WriteLane(size_t slot);
  void Touch(size_t block, bool is_description);
  Query MakeQuery(const PodClass& pod);
  uint64_t ScoreBlock(const Query& query, size_t block);

  std::vector<NodeState*> slots_;
  absl::flat_hash_set<NodeState*> arrivals_;  // They get slots together, before the next decision.
  size_t vacancies_ = 0;
  std::vector<std::string> columns_;
  std::vector<Block> blocks_;
  std::vector<BlockVersions> versions_;

  std::deque<uint32_t> journal_;  // The blocks that have changed, in order.
  uint64_t journal_start_ = 0;

  // Indexed by id, modulo their size.
  std::array<Eligibility, 64> eligibilities_;
  std::array<Ranking, 256> rankings_;
};

}  // namespace muster
