#include "controller/replay/check.h"

#include <future>
#include <numeric>

#include "controller/replay/pod_life.h"
#include "controller/replay/settings.h"
#include "controller/replay/stretch.h"
#include "controller/scheduler/scheduler.h"
#include "store/state/index.h"
#include "store/state/settings.h"

namespace muster {
namespace {

constexpr size_t kMismatchesShown = 20;

bool IsSchedulersBinding(const Event& event, const Fleet& fleet) {
  return event.actor.IsController(kSchedulerName) && event.object->Is(kPods) &&
         !NodeOfPod(event.object->bytes).empty() && !fleet.IsBound(*event.object);
}

void Derive(const Event& binding, Fleet& fleet, Decider& decider, ReplayCheck& check) {
  ++check.decisions;
  const NodeState* node = decider.Choose(fleet.Classify(binding.object));
  const std::string_view logged = NodeOfPod(binding.object->bytes);
  if (node != nullptr && node->name() == logged) return;
  ++check.mismatches;
  if (check.first_mismatches.size() == kMismatchesShown) return;
  check.first_mismatches.push_back({binding.revision(), PodNameOf(*binding.object),
                                    std::string(logged), node != nullptr ? node->name() : ""});
}

// `last_policy` is that which holds at the end of the whole log.
absl::StatusOr<ReplayCheck> CheckStretch(const Log& log, const State& present, Revision after,
                                         Revision last, const std::string& last_policy) {
  ReplayCheck check;
  Fleet fleet;
  Decider decider(fleet);
  SchedulerSettings settings = SchedulerSettings::Of(nullptr);
  const auto observe = [&](const Event& event) {
    if (event.object->key == kSettingsKey) {
      settings = SchedulerSettings::Of(event.object.get());
    } else if (IsSchedulersBinding(event, fleet)) {
      const bool is_checked = settings.rules == kSchedulerRules;
      is_checked ? Derive(event, fleet, decider, check) : void(++check.under_other_rules);
      check.under_other_policy += is_checked && settings.policy != last_policy ? 1 : 0;
    }
    fleet.Observe(event);
  };
  ASSIGN_OR_RETURN(check.events, ScanStretch(log, present, after, last, observe));
  return check;
}

}  // namespace

// Decisions depend on the state alone, so the second half of the log need not wait for the first.
absl::StatusOr<ReplayCheck> CheckReplay(const Log& log, const State& present) {
  const std::string policy = SchedulerSettings::Of(present.Find(kSettingsKey).get()).policy;
  const Revision floor = log.floor();
  const Revision middle = std::midpoint(floor, present.revision());
  auto second_half = std::async(std::launch::async, [&] {
    return CheckStretch(log, present, middle, present.revision(), policy);
  });
  ASSIGN_OR_RETURN(ReplayCheck check, CheckStretch(log, present, floor, middle, policy));
  ASSIGN_OR_RETURN(const ReplayCheck rest, second_half.get());
  for (const auto count : {&ReplayCheck::events, &ReplayCheck::decisions, &ReplayCheck::mismatches,
                           &ReplayCheck::under_other_policy, &ReplayCheck::under_other_rules})
    check.*count += rest.*count;
  std::ranges::copy(rest.first_mismatches, std::back_inserter(check.first_mismatches));
  check.first_mismatches.resize(std::min(check.first_mismatches.size(), kMismatchesShown));
  return check;
}

}  // namespace muster
