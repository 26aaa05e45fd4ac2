#pragma once

#include <array>
#include <vector>

#include "controller/scheduler/decide/preferences.h"

namespace muster {

// Finds the best of all nodes for a pod. A tie goes to the node with the fewest pods, then the
// oldest, then the smallest name.
//
// For each recent demand it keeps every node's score by resources, with a tournament tree of the
// blocks' best, and scores again only the blocks that have changed. All of that is a cache: the
// answer depends on the fleet and the pod alone. It must be used with one fleet only.
class Ranker {
 public:
  // Returns nullptr if no node can take the pod. A nominated node that can is taken unscored.
  const NodeState* Best(const Query& query);

  // Whether any node has the labels, taints and room for the pod, whatever else is against it.
  bool FindsRoom(const Query& query) { return Refresh(query).best().total != kRejected; }

  // Returns every slot's total, and fills `card` with its parts.
  std::vector<int32_t> ScoreAll(const Query& query, Scorecard& card);

 private:
  struct Ranking {
    Merit best() const { return tree.empty() ? Merit() : tree[1]; }

    uint64_t demand_id = 0;
    uint64_t stranger_id = 0;  // The last demand that fell here and got no ranking.
    uint64_t policy_version = 0;
    uint64_t version = 0;
    std::vector<int32_t> totals;
    std::vector<Merit> tree;  // Its leaves are the blocks.
  };

  Merit BestByResources(const Query& query);
  Ranking& RankingFor(uint64_t demand_id);
  const Ranking& Refresh(const Query& query);

  std::array<Ranking, 64> rankings_;  // By the hash of the demand's id.
};

}  // namespace muster
