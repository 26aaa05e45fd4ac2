#include "controller/replay/check.h"

#include "controller/scheduler/scheduler.h"
#include "store/codec/protobuf.h"
#include "store/schema/proto/internal.pb.h"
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

absl::StatusOr<ReplayCheck> CheckReplay(const Log& log, Revision last) {
  const std::string& settings = ResourceOf<internal::Settings>().storage_name;
  ReplayCheck check;
  Fleet fleet;
  Decider decider(fleet);
  int rules = kSchedulerRules;
  RETURN_IF_ERROR(log.Scan(0, last, SecretValues::kHidden, [&](Event& event) {
    ++check.events;
    if (event.object->Is(settings))
      rules = Parse<internal::Settings>(event.object->bytes).scheduler_rules();
    if (IsSchedulersBinding(event, fleet))
      rules == kSchedulerRules ? Derive(event, fleet, decider, check)
                               : void(++check.under_other_rules);
    fleet.Observe(event);
    return true;
  }));
  return check;
}

}  // namespace muster
