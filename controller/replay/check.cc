#include "controller/replay/check.h"

#include "controller/scheduler/scheduler.h"
#include "store/codec/protobuf.h"
#include "store/schema/proto/internal.pb.h"
#include "store/state/index.h"

namespace muster {
namespace {

constexpr size_t kMismatchesShown = 20;

bool IsSchedulersBinding(const Event& event) {
  return event.actor.IsController(kSchedulerName) && event.object->Is(kPods) &&
         event.before != nullptr && NodeOfPod(event.before->bytes).empty() &&
         !NodeOfPod(event.object->bytes).empty();
}

void Derive(const Event& binding, Fleet& fleet, ReplayCheck& check) {
  ++check.decisions;
  const NodeState* node = fleet.Choose(*fleet.ClassOf(*binding.before));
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
  State state;
  Fleet fleet;
  int rules = kSchedulerRules;
  RETURN_IF_ERROR(log.Scan(0, last, SecretValues::kHidden, [&](Event& event) {
    ++check.events;
    if (event.object->Is(settings))
      rules = Parse<internal::Settings>(event.object->bytes).scheduler_rules();
    if (!event.object->Is(kPods) && !event.object->Is(kNodes))
      return true;  // No decision reads it.
    event.before = state.Apply(event);
    if (IsSchedulersBinding(event))
      rules == kSchedulerRules ? Derive(event, fleet, check) : void(++check.under_other_rules);
    fleet.Observe(event);
    return true;
  }));
  return check;
}

}  // namespace muster
