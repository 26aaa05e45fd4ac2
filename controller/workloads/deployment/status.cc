#include "controller/workloads/deployment/status.h"

#include "store/base/text.h"

namespace muster {
namespace {

constexpr std::string_view kProgressing = "Progressing";
constexpr std::string_view kFailure = "ReplicaFailure";
constexpr std::string_view kFinished = "NewReplicaSetAvailable";
constexpr std::string_view kTimedOut = "ProgressDeadlineExceeded";
constexpr std::string_view kPaused = "DeploymentPaused";

int32_t Saturated(int64_t count) {
  return static_cast<int32_t>(std::clamp<int64_t>(count, 0, std::numeric_limits<int32_t>::max()));
}

const appsv1::ReplicaSetCondition* FailureOf(const Stage& stage) {
  return FindCondition(stage.set.status().conditions(), kFailure);
}

}  // namespace

RolloutStatus::RolloutStatus(const Rollout& rollout, WallTime now)
    : rollout_(rollout), now_(now), next_(rollout.deployment.status()) {
  using Status = appsv1::ReplicaSetStatus;
  const auto sum = [&](int32_t (Status::*count)() const) {
    return Saturated(rollout.Sum([&](const Stage& each) { return (each.set.status().*count)(); }));
  };
  const Stage* current = rollout.current;
  next_.set_observed_generation(rollout.deployment.metadata().generation());
  next_.set_replicas(sum(&Status::replicas));
  next_.set_updated_replicas(current != nullptr ? current->set.status().replicas() : 0);
  next_.set_ready_replicas(sum(&Status::ready_replicas));
  next_.set_available_replicas(sum(&Status::available_replicas));
  next_.set_unavailable_replicas(Saturated(rollout.Sum(&Stage::size) - next_.available_replicas()));
  Set(next_.available_replicas() >= rollout.replicas() - rollout.max_unavailable()
          ? Condition{"Available", "True", "MinimumReplicasAvailable",
                      "Deployment has minimum availability."}
          : Condition{"Available", "False", "MinimumReplicasUnavailable",
                      "Deployment does not have minimum availability."});

  const auto* failure = current != nullptr ? FailureOf(*current) : nullptr;
  for (const Stage& stage : rollout.stages) {
    if (failure == nullptr) failure = FailureOf(stage);
  }
  failure != nullptr ? Set({kFailure, failure->status(), failure->reason(), failure->message()})
                     : Remove(kFailure);
  if (!has_deadline()) Remove(kProgressing);
}

void RolloutStatus::SetProgress(std::string_view status, std::string_view reason,
                                std::string_view message) {
  if (has_deadline()) Set({kProgressing, status, reason, message});
}

void RolloutStatus::NotePause() {
  const bool is_paused = rollout_.deployment.spec().paused();
  if (progress() == kTimedOut || is_paused == (progress() == kPaused)) return;
  is_paused ? SetProgress("Unknown", kPaused, "Deployment is paused")
            : SetProgress("Unknown", "DeploymentResumed", "Deployment is resumed");
}

void RolloutStatus::NoteProgress() {
  if (progress().empty()) {
    if (rollout_.current != nullptr) {
      SetProgress("True", "FoundNewReplicaSet",
                  Concat("Found new replica set \"", rollout_.current->object->name(), "\""));
    }
  } else if (progress() == kFinished && next_.replicas() == next_.updated_replicas()) {
    return;  // Scaling, or a pod that fails later, is not a rollout.
  }
  const appsv1::DeploymentStatus& last = rollout_.deployment.status();
  if (is_complete()) {
    SetProgress("True", kFinished, subject() + " has successfully progressed.");
  } else if (next_.updated_replicas() > last.updated_replicas() ||
             next_.replicas() - next_.updated_replicas() <
                 last.replicas() - last.updated_replicas() ||
             next_.ready_replicas() > last.ready_replicas() ||
             next_.available_replicas() > last.available_replicas()) {
    SetProgress("True", "ReplicaSetUpdated", subject() + " is progressing.");
    for (auto& condition : *next_.mutable_conditions()) {
      if (condition.type() != kProgressing) continue;
      condition.set_message(subject() + " is progressing.");
      SetTime(condition.mutable_last_update_time(), now_);
    }
  }
}

void RolloutStatus::NoteTimeout() {
  SetProgress("False", kTimedOut, subject() + " has timed out progressing.");
}

bool RolloutStatus::is_complete() const {
  const int64_t wanted = rollout_.replicas();
  return next_.replicas() == wanted && next_.updated_replicas() == wanted &&
         next_.available_replicas() == wanted;
}

std::optional<WallTime> RolloutStatus::waits_since() const {
  if (IsOneOf(progress(), {"", kFinished, kTimedOut, kPaused})) return std::nullopt;
  return TimeOf(FindCondition(next_.conditions(), kProgressing)->last_update_time());
}

// A new message alone changes nothing, and a condition that does change moves to the end.
void RolloutStatus::Set(const Condition& wanted) {
  const auto* old = FindCondition(next_.conditions(), wanted.type);
  if (old != nullptr && old->status() == wanted.status && old->reason() == wanted.reason) return;
  auto& conditions = *next_.mutable_conditions();
  SetCondition(&conditions, wanted, now_);
  std::stable_partition(conditions.pointer_begin(), conditions.pointer_end(),
                        [&](const auto* each) { return each->type() != wanted.type; });
  SetTime(conditions.rbegin()->mutable_last_update_time(), now_);
}

void RolloutStatus::Remove(std::string_view type) {
  EraseIf(next_.mutable_conditions(), [&](const auto& each) { return each.type() == type; });
}

std::string_view RolloutStatus::progress() const {
  const auto* condition = FindCondition(next_.conditions(), kProgressing);
  return condition != nullptr ? std::string_view(condition->reason()) : "";
}

std::string RolloutStatus::subject() const {
  return rollout_.current != nullptr
             ? Concat("ReplicaSet \"", rollout_.current->object->name(), "\"")
             : Concat("Deployment \"", rollout_.object.name(), "\"");
}

bool RolloutStatus::has_deadline() const {
  return rollout_.deployment.spec().progress_deadline_seconds() !=
         std::numeric_limits<int32_t>::max();
}

}  // namespace muster
