#include "controller/replay/check.h"

#include "controller/replay/settings.h"
#include "controller/replay/stretch.h"
#include "controller/scheduler/scheduler.h"
#include "store/base/string_map.h"
#include "store/state/index.h"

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
  check.first_mismatches.push_back({binding.revision(),
                                    std::string(Cut(binding.object->key, '/').second),
                                    std::string(logged), node != nullptr ? node->name() : ""});
}

}  // namespace

absl::StatusOr<ReplayCheck> CheckReplay(const Log& log, const State& present) {
  const std::string settings_key = SchedulerSettings::Key();
  ReplayCheck check;
  Fleet fleet;
  Decider decider(fleet);
  SchedulerSettings settings = SchedulerSettings::Of(nullptr);
  StringMap<int64_t> decisions_by_policy;
  int64_t* under_policy = &decisions_by_policy[settings.policy];
  const auto observe = [&](const Event& event) {
    if (event.object->key == settings_key) {
      settings = SchedulerSettings::Of(event.object.get());
      under_policy = &decisions_by_policy[settings.policy];
    } else if (IsSchedulersBinding(event, fleet)) {
      const bool is_checked = settings.rules == kSchedulerRules;
      ++(is_checked ? *under_policy : check.under_other_rules);
      if (is_checked) Derive(event, fleet, decider, check);
    }
    fleet.Observe(event);
  };
  ASSIGN_OR_RETURN(check.events,
                   ScanStretch(log, present, log.floor(), present.revision(), observe));
  check.under_other_policy = check.decisions - *under_policy;
  return check;
}

}  // namespace muster
