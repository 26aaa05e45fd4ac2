#include "controller/scheduler/decide/decider.h"
#include "controller/scheduler/decide/draft.h"
#include "controller/scheduler/decide/messages.h"

namespace muster {

using enum Decision::Kind;

namespace {

bool IsNominated(const ClassifiedPod& pod) { return !NominatedNodeOf(*pod.object).empty(); }

}  // namespace

// Places a gang's members one by one in a draft.
class Decider::GangPlanner {
 public:
  GangPlanner(Decider& decider, Decision& decision)
      : decider_(decider), decision_(decision), draft_(decider.fleet_), left_(decision.members) {}

  void IgnoreNominations() {
    for (const ClassifiedPod& member : left_) draft_.Remove(member.object);
  }

  // A member may fit only once a later one is placed, so this goes round until none does.
  void PlaceWhatFits() {
    while (Pass(left_.size(), false)) continue;
  }

  void MakeRoomFor(size_t members) {
    while (Pass(members - decision_.placements.size(), true)) continue;
  }

  bool awaits_victims() const { return awaits_victims_; }
  bool awaits_volumes() const { return awaits_volumes_; }

  std::string DescribeFirstLeft() {
    return DescribeRejections(Query(decider_.fleet_, left_.front()));
  }

 private:
  // Places up to `most` more, and returns whether it placed any.
  bool Pass(size_t most, bool may_evict) {
    absl::flat_hash_set<const PodClass*> failed;
    size_t placed = 0;
    std::erase_if(left_, [&](const ClassifiedPod& member) {
      const bool is_like_others = decider_.fleet_.NominatedNodeOf(*member.object) == nullptr;
      if (placed == most || (is_like_others && failed.contains(member.pod_class.get())))
        return false;
      const bool fits = Place(member, may_evict);
      fits ? void(++placed) : void(failed.insert(member.pod_class.get()));
      return fits;
    });
    return placed > 0;
  }

  bool Place(const ClassifiedPod& member, bool may_evict) {
    const Query query(decider_.fleet_, member);
    Placement placement{member, decider_.Best(query)};
    if (placement.node == nullptr) {
      awaits_victims_ |= AwaitsVictims(query);
      if (may_evict) placement = decider_.preemptor_.MakeRoom(query, member);
      if (placement.node == nullptr) return false;
    } else if (query.volumes && !query.volumes->is_bound()) {
      awaits_volumes_ = true;
      // One member at a time, since two might choose the same volume.
      if (decision_.volume_writes.empty())
        decision_.volume_writes = query.volumes->Reserve(*placement.node->object());
    }
    draft_.Add(decision_.placements.emplace_back(std::move(placement)));
    return true;
  }

  Decider& decider_;
  Decision& decision_;
  Draft draft_;
  std::vector<ClassifiedPod> left_;
  bool awaits_victims_ = false;
  bool awaits_volumes_ = false;
};

Decision Decider::DecideForGang(const ClassifiedPod& pod, int64_t minimum) {
  const std::string& gang = pod.pod_class->gang;
  const int64_t bound = fleet_.gangs().CountBound(gang);
  const auto needed = static_cast<size_t>(minimum - bound);
  Decision decision{.is_for_gang = true, .interests = Interests::All()};
  // A gang that has lost a member may still hold nominations, which must be given up.
  if (bound + fleet_.gangs().CountWaiting(gang) >= minimum || !fleet_.nodes_with_nominees().empty())
    decision.members = fleet_.gangs().Waiting(gang);
  std::erase_if(decision.members, [&](const ClassifiedPod& member) {
    return member.pod_class->scheduler_name() != pod.pod_class->scheduler_name();
  });
  if (decision.members.size() < needed) {
    decision.message = fmt::format("the gang {} needs {} pods, and has fewer", gang, minimum);
    return decision;
  }

  std::optional<GangPlanner> planner(std::in_place, *this, decision);
  planner->PlaceWhatFits();
  const size_t fitting = decision.placements.size();
  if (fitting >= needed) {
    decision.kind = planner->awaits_volumes() ? kPrepare : kBind;
    if (planner->awaits_volumes()) decision.placements.clear();  // So that it holds no room.
    return decision;
  }
  decision.message =
      fmt::format("the gang {} needs {} pods, and there is room for {}. For the next, {}", gang,
                  minimum, bound + fitting, planner->DescribeFirstLeft());
  if (planner->awaits_victims()) {
    decision.kind = kAwait;
  } else {
    // A plan that depended on the nominations that it makes could undo them, and so on for ever.
    if (std::ranges::any_of(decision.members, IsNominated)) {
      decision.placements.clear();
      planner.emplace(*this, decision);
      planner->IgnoreNominations();
      planner->PlaceWhatFits();
    }
    // Otherwise only those nominations are in the way, and they are given up.
    if (decision.placements.size() < needed) {
      planner->MakeRoomFor(needed);
      if (decision.placements.size() == needed) decision.kind = kPrepare;
    }
  }
  decision.volume_writes.clear();
  if (decision.kind != kPrepare) decision.placements.clear();
  return decision;
}

}  // namespace muster
