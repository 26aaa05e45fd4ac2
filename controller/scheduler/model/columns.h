#pragma once

#include <absl/container/flat_hash_set.h>

#include <deque>
#include <span>
#include <string>
#include <vector>

#include "controller/scheduler/model/node_state.h"

namespace muster {

// Slots come in blocks of this many, which are scored together.
inline constexpr size_t kBlockSlots = 64;

// A column again in floats, for bounds that need no division. The percentages are 0 on a node
// that has none of the resource.
struct RoughAmounts {
  std::vector<float> room;
  std::vector<float> percent_per_unit;
  std::vector<float> requested_percent;
  std::vector<float> assumed_percent;
};

// Scores are computed in doubles, which is exact for allocatable amounts below 2^46 (70 TB).
struct ResourceColumn {
  std::string name;
  std::vector<int64_t> room;
  std::vector<double> allocatable;
  std::vector<double> requested;
  std::vector<double> assumed;
  RoughAmounts rough;
};

// The domains into which a label divides the nodes, numbered from 1. Nodes without it are in 0.
struct Topology {
  // One more than the highest number.
  size_t size() const { return (is_by_node ? domains.size() : numbers.size()) + 1; }

  std::string key;
  bool is_by_node = false;  // Each node that has the label is a domain, whatever the value.
  std::vector<int32_t> domains;
  StringMap<int32_t> numbers;
};

// The nodes in slots, the oldest first and then by name, with an array for each fact that a
// decision has asked for. All arrays have a whole number of blocks.
class Columns {
 public:
  // A node must stay at its address from Add until Remove.
  void Add(NodeState& node) { arrivals_.insert(&node); }
  void Remove(NodeState& node);
  void NoteNewDescription(const NodeState& node);
  void NoteNewLoad(const NodeState& node);

  // Must come between a change and the reads below, and ends the life of what they returned.
  void Settle();

  // With nullptr in the slots that are vacant.
  std::span<const NodeState* const> nodes() const { return slots_; }
  size_t size() const { return slots_.size(); }
  size_t node_count() const { return used_ - vacancies_; }
  std::span<const int32_t> pod_counts() const { return pod_counts_; }
  const ResourceColumn& Resource(std::string_view name);
  const Topology& TopologyOf(std::string_view key, bool is_by_node = false);

  // A cache notes the version at which it was filled, and later asks what has changed since.
  uint64_t version() const { return journal_start_ + journal_.size(); }
  // The version of the last change, anywhere or in a block, of anything but what runs on a node.
  uint64_t described_at() const { return described_at_; }
  uint64_t described_at(size_t block) const { return versions_[block].description; }

  // Visits each block that has changed after `version`. Returns false if that is too long ago.
  template <typename Visit>
  bool ForEachChangedBlock(uint64_t version, Visit visit) const {
    if (version < journal_start_) return false;
    for (uint64_t entry = version; entry < this->version(); ++entry) {
      const size_t block = journal_[entry - journal_start_];
      if (block < versions_.size() && versions_[block].any == entry + 1) visit(block);
    }
    return true;
  }

 private:
  struct BlockVersions {
    uint64_t any = 0;
    uint64_t description = 0;
  };

  void Reseat(bool packs_all);
  void WriteLoad(const NodeState& node);
  void WriteDomains(const NodeState& node);
  void Touch(size_t block, bool is_description);

  std::vector<NodeState*> slots_;
  size_t used_ = 0;  // The slots after these only fill the last block.
  size_t vacancies_ = 0;
  absl::flat_hash_set<NodeState*> arrivals_;  // They get slots together, before the next decision.
  std::vector<int32_t> pod_counts_;
  std::deque<ResourceColumn> resources_;
  std::deque<Topology> topologies_;

  std::vector<BlockVersions> versions_;
  uint64_t described_at_ = 0;
  std::deque<uint32_t> journal_;  // The blocks that have changed, in order.
  uint64_t journal_start_ = 0;
};

}  // namespace muster
