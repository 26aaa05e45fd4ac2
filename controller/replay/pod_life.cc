#include "controller/replay/pod_life.h"

#include "controller/scheduler/model/pod_fields.h"
#include "controller/scheduler/scheduler.h"
#include "store/log/past.h"
#include "store/state/index.h"

namespace muster {
namespace {

bool IsNomination(const Event& event) {
  const std::string_view node = NominatedNodeOf(*event.object);
  return event.before != nullptr && event.after() != nullptr && !node.empty() &&
         node != NominatedNodeOf(*event.before);
}

bool IsWithdrawal(const Event& event) {
  return event.before != nullptr &&
         (event.after() == nullptr || event.object->metadata().is_terminating() ||
          IsFinished(event.object->bytes));
}

// A preemption is one transaction: the nomination of a pod or of a gang's members, and then the
// evictions, each caused by the pod for which it makes room. A wait for volumes evicts nothing.
absl::Status NoteNomination(const Log& log, const Event& event, PodLife& life) {
  PodLife::Preemption preemption{.nomination = event, .decided_at = event.revision()};
  RETURN_IF_ERROR(ScanTransaction(log, event.revision(), [&](const Event& each) {
    preemption.decided_at = std::min(preemption.decided_at, each.revision() - 1);
    if (!each.object->Is(kPods) || each.cause != event.previous_revision ||
        NodeOfPod(each.object->bytes).empty())
      return;
    if (std::string name = PodNameOf(*each.object); !Contains(preemption.victims, name))
      preemption.victims.push_back(std::move(name));
  }));
  life.nominated_at = preemption.decided_at;
  if (!preemption.victims.empty()) life.preemptions.push_back(std::move(preemption));
  return absl::OkStatus();
}

absl::Status Note(const Log& log, const Event& event, PodLife& life) {
  const bool is_schedulers = event.actor.IsController(kSchedulerName);
  if (life.binding) {
    // The scheduler writes to a bound pod only to evict it.
    if (!is_schedulers || life.eviction) return absl::OkStatus();
    ASSIGN_OR_RETURN(const std::optional<Event> cause, log.Read(event.cause));
    if (cause) life.eviction = {event, PodNameOf(*cause->object)};
  } else if (!NodeOfPod(event.object->bytes).empty()) {
    life.binding = event;
  } else if (is_schedulers && IsNomination(event)) {
    return NoteNomination(log, event, life);
  } else if (!life.withdrawal && IsWithdrawal(event)) {
    life.withdrawal = event;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::optional<PodLife>> ReadPodLife(const Log& log, const State& present,
                                                   std::string_view key, Revision last) {
  std::vector<Event> changes;
  RETURN_IF_ERROR(ScanChanges(log, present, key, last, [&](Event& event) {
    if (!changes.empty()) changes.back().before = event.object;
    return changes.emplace_back(std::move(event)).type != EventType::kAdded;
  }));
  if (changes.empty()) return std::nullopt;

  PodLife life{.last = changes.front()};
  ASSIGN_OR_RETURN(life.earlier_life, log.DeletionUpTo(key, changes.back().revision()));
  std::ranges::reverse(changes);
  for (const Event& event : changes) RETURN_IF_ERROR(Note(log, event, life));
  return life;
}

std::string PodNameOf(const Object& pod) { return std::string(Cut(pod.key, '/').second); }

}  // namespace muster
