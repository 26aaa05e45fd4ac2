#include "controller/plan/scale_down.h"

#include <absl/container/btree_map.h>

#include "store/state/index.h"

namespace muster {
namespace {

// Once this many pods and nodes have been moved in trials, no more single nodes are tried.
constexpr size_t kTrialBudget = 150'000;

std::vector<Reservation> Reservations(Site& site) {
  std::vector<Reservation> reservations;
  for (const ObjectPtr& node : site.state().List(Concat(kNodes, "/")))
    reservations.push_back(ReservationOf(*site.fleet().Find(node->name())));
  return reservations;
}

std::string ReasonFor(const Move& failed) {
  return Concat("the pod ", NameOf(failed.pod), " would fit nowhere: ", failed.why_not);
}

// The room on the nodes that stay, less what the displaced pods ask for. No plan can overdraw it.
class Pool {
 public:
  explicit Pool(Site& site) : site_(site) {
    for (const ObjectPtr& node : site.state().List(Concat(kNodes, "/"))) CountRoom(*node, 1);
  }

  void Take(const LeavingNode& leaving, int sign = 1) {
    CountRoom(*leaving.node, -sign);
    for (const auto& [object, pod_class] : leaving.drain.displaced) {
      const Profile& profile = site_.fleet().policy().For(pod_class->scheduler_name());
      for (const auto& [resource, amount] : pod_class->demand->requests) {
        if (ChecksRoomFor(profile, resource)) spare_[resource] -= sign * amount;
      }
    }
  }

  // A resource that is overdrawn, or nothing.
  std::string Lacking() const {
    const auto at =
        std::ranges::find_if(spare_, [](const auto& entry) { return entry.second < 0; });
    return at != spare_.end() ? at->first : "";
  }

 private:
  void CountRoom(const Object& object, int sign) {
    const NodeState& node = *site_.fleet().Find(object.name());
    node.ForEachResource([&](const std::string& resource) {
      spare_[resource] += sign * std::max<absl::int128>(node.Room(resource), 0);
    });
  }

  Site& site_;
  absl::btree_map<std::string, absl::int128> spare_;
};

class Planner {
 public:
  Planner(Site& site, double threshold, WallTime now)
      : site_(site), budgets_(site.state()), pool_(site) {
    plan_.reservations = Reservations(site);
    std::vector<Reservation> emptiest_first = plan_.reservations;
    std::ranges::stable_sort(emptiest_first, {}, [](const Reservation& each) {
      return std::pair(each.overall(), each.pods);
    });
    for (const Reservation& each : emptiest_first) {
      if (std::string reason = Screen(each, threshold, now); !reason.empty())
        reasons_[each.node] = std::move(reason);
    }
  }

  ScaleDown Plan() && {
    for (const LeavingNode& each : candidates_) Choose(each);
    // Those that are given up without a reason of their own make room for the rest.
    for (size_t round = 0, stuck = TryChosen(); stuck > 0; ++round, stuck = TryChosen()) {
      for (size_t i = 0; i < (stuck << round) / 2 - stuck / 2 && !chosen_.empty(); ++i)
        GiveUp(*chosen_.back(), "its pods do not surely fit once the others are gone");
    }
    for (const LeavingNode& each : candidates_) {
      if (effort_ < kTrialBudget && reasons_.contains(each.node->name())) TryOneMore(each);
    }
    for (const LeavingNode* each : chosen_) plan_.remove.emplace_back(each->node->name());
    for (auto& [node, reason] : reasons_) plan_.blocked.push_back({node, std::move(reason)});
    return std::move(plan_);
  }

 private:
  // Returns why the node is no candidate, if it is not.
  std::string Screen(const Reservation& reservation, double threshold, WallTime now) {
    const NodeState& node = *site_.fleet().Find(reservation.node);
    if (std::string exemption = ExemptionOf(*node.object()); !exemption.empty()) return exemption;
    if (reservation.overall() > threshold) {
      return fmt::format("it is {:.4g}% reserved, above the threshold of {:.4g}%",
                         *reservation.overall() * 100, threshold * 100);
    }
    Drain drain = DrainOf(site_, node, budgets_, now);
    if (!drain.objections.empty()) return drain.objections.front();
    candidates_.push_back({node.object(), std::move(drain)});
    return "";
  }

  // Adds the node to the plan, unless sums alone show that it cannot go with the others.
  bool Choose(const LeavingNode& node) {
    chosen_.push_back(&node);
    Charge(node, 1);
    const std::vector<std::string> overdrawn = budgets_.Overdrawn(node.drain.displaced);
    const std::string lacking = pool_.Lacking();
    reasons_.erase(node.node->name());
    if (overdrawn.empty() && lacking.empty()) return true;
    GiveUp(node, !overdrawn.empty() ? overdrawn.front()
                                    : Concat("its pods would not fit: the nodes that stay lack ",
                                             lacking == "pods" ? "pod slots" : lacking));
    return false;
  }

  void Charge(const LeavingNode& node, int sign) {
    budgets_.Charge(node.drain.displaced, sign);
    pool_.Take(node, sign);
  }

  void GiveUp(const LeavingNode& node, std::string reason) {
    chosen_.erase(std::find(chosen_.rbegin(), chosen_.rend(), &node).base() - 1);
    Charge(node, -1);
    reasons_[std::string(node.node->name())] = std::move(reason);
  }

  // Returns the moves that failed. If there are none, the rest are now the plan's.
  std::vector<Move> Try() {
    std::vector<Move> moves = Evacuate(site_, chosen_);
    effort_ += moves.size() + plan_.reservations.size();
    std::vector<Move> failed;
    std::ranges::copy_if(moves, std::back_inserter(failed),
                         [](const Move& move) { return move.to.empty(); });
    if (failed.empty()) plan_.moves = std::move(moves);
    return failed;
  }

  // Gives up nodes whose pods fit nowhere, and returns how many. A node that stays has room for
  // others' pods too, so one is kept for about as many failures as it had pods.
  size_t TryChosen() {
    const std::vector<Move> failed = Try();
    StringMap<const Move*> first_failures;
    for (const Move& move : failed)
      first_failures.try_emplace(NodeOfPod(move.pod.object->bytes), &move);
    size_t stuck = 0;
    size_t pods_kept = 0;
    for (const LeavingNode* node : std::vector(chosen_.rbegin(), chosen_.rend())) {
      const auto failure = first_failures.find(node->node->name());
      if (failure == first_failures.end()) continue;
      if (pods_kept >= failed.size() && failure->second->lacks_only_room) continue;
      GiveUp(*node, ReasonFor(*failure->second));
      pods_kept += node->drain.displaced.size();
      ++stuck;
    }
    return stuck;
  }

  void TryOneMore(const LeavingNode& node) {
    if (!Choose(node)) return;
    if (const std::vector<Move> failed = Try(); !failed.empty())
      GiveUp(node, ReasonFor(failed.front()));
  }

  Site& site_;
  BudgetLedger budgets_;
  Pool pool_;
  std::vector<LeavingNode> candidates_;  // The emptiest first.
  std::vector<const LeavingNode*> chosen_;
  absl::btree_map<std::string, std::string, std::less<>> reasons_;
  size_t effort_ = 0;
  ScaleDown plan_;
};

}  // namespace

Reservation ReservationOf(const NodeState& node) {
  const auto share = [&](std::string_view resource) -> std::optional<double> {
    if (node.Allocatable(resource) <= 0) return std::nullopt;
    return static_cast<double>(node.Requested(resource)) /
           static_cast<double>(node.Allocatable(resource));
  };
  Reservation reservation{
      node.name(), share("cpu"), share("memory"), {}, std::ssize(node.residents())};
  node.ForEachResource([&](std::string_view resource) {
    if (IsGpu(resource)) reservation.gpus = std::max(reservation.gpus, share(resource));
  });
  return reservation;
}

ScaleDown PlanScaleDown(Site& site, double threshold, WallTime now) {
  return Planner(site, threshold, now).Plan();
}

ScaleDown PlanLoss(Site& site, const std::vector<ObjectPtr>& nodes, WallTime now) {
  ScaleDown plan{.reservations = Reservations(site)};
  BudgetLedger budgets(site.state());
  std::deque<LeavingNode> lost;
  std::vector<const LeavingNode*> pointers;
  std::vector<ClassifiedPod> displaced;
  for (const ObjectPtr& node : nodes) {
    pointers.push_back(
        &lost.emplace_back(node, DrainOf(site, *site.fleet().Find(node->name()), budgets, now)));
    std::ranges::copy(lost.back().drain.objections, std::back_inserter(plan.warnings));
    std::ranges::copy(lost.back().drain.displaced, std::back_inserter(displaced));
  }
  budgets.Charge(displaced);
  std::ranges::move(budgets.Overdrawn(displaced),
                    std::inserter(plan.warnings, plan.warnings.begin()));
  plan.moves = Evacuate(site, pointers);
  const auto failed = std::ranges::find(plan.moves, "", &Move::to);
  for (const ObjectPtr& node : nodes) {
    if (failed == plan.moves.end()) {
      plan.remove.emplace_back(node->name());
    } else {
      plan.blocked.push_back({std::string(node->name()), ReasonFor(*failed)});
    }
  }
  return plan;
}

}  // namespace muster
