#pragma once

#include <optional>
#include <set>

#include "world.h"

namespace muster::reference {

// What the first filter to reject a node says.
struct Verdict {
  bool fits() const { return reasons.empty(); }

  std::vector<std::string> reasons;
  bool eviction_may_help = false;
};

// Judges nodes for one pod. The arguments must outlive it.
class Filters {
 public:
  Filters(const World& world, const std::vector<Host>& hosts, const Pod& pod);

  // As if `evicted`, which are on the host, were gone.
  Verdict Check(const Host& host, const std::vector<const Pod*>& evicted = {});

 private:
  // Pods by topology key and value.
  using Census = std::map<std::pair<std::string, std::string>, int>;

  void Count(const std::vector<const Pod*>& others, const Node& node, int change);
  Verdict CheckWith(const Node& node, const std::vector<const Pod*>& neighbours) const;
  Verdict CheckSpread(const Node& node) const;
  Verdict CheckPodAffinity(const Node& node) const;
  bool MatchesAllAffinity(const Pod& other) const;

  const World& world_;
  const Pod& pod_;
  const std::optional<std::set<std::string>> named_nodes_;
  const Json::Array spread_;
  std::vector<std::map<std::string, int>> spread_counts_;  // By constraint, then domain.
  Census wanted_, avoided_, repelling_;
};

}  // namespace muster::reference
