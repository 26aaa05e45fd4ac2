#pragma once

#include <absl/container/btree_set.h>

#include <map>
#include <span>

#include "controller/volumes/model/facts.h"
#include "store/base/string_map.h"

namespace muster {

// Volumes, smallest first. Each is also filed under its labels and under the node labels that it
// needs, so that neither a selector nor a node has to be tried against all of them.
class VolumeShelf {
 public:
  struct SmallerFirst {
    using is_transparent = void;
    bool operator()(const VolumeFacts* left, const VolumeFacts* right) const {
      return std::pair(left->terms.bytes, left->name()) <
             std::pair(right->terms.bytes, right->name());
    }
    bool operator()(const VolumeFacts* left, int64_t bytes) const {
      return left->terms.bytes < bytes;
    }
    bool operator()(int64_t bytes, const VolumeFacts* right) const {
      return bytes < right->terms.bytes;
    }
  };
  using Row = absl::btree_set<const VolumeFacts*, SmallerFirst>;

  // The volume must stay where it is, unchanged, until it is removed.
  void Add(const VolumeFacts& volume);
  void Remove(const VolumeFacts& volume);
  bool empty() const { return all_.empty(); }

  // Includes every volume that `selector` matches.
  const Row& CandidatesFor(const Selector& selector) const;

  // The smallest volume of at least `bytes` that `node` reaches, or nullptr.
  const VolumeFacts* SmallestOn(const Object& node, int64_t bytes,
                                std::span<const VolumeFacts* const> taken) const;

 private:
  Row all_;
  StringMap<Row> by_label_;
  std::map<std::string, StringMap<Row>> by_node_label_;  // By key, and then by value.
  Row without_node_label_;
};

// A label that everything selected has, as "key=value", or an empty string.
std::string PinnedLabel(const Selector& selector);

}  // namespace muster
