#pragma once

#include "controller/workloads/deployment/rollout.h"
#include "store/rules/conditions.h"

namespace muster {

// A Deployment's next status, made step by step from its present one.
class RolloutStatus {
 public:
  // Counts the replicas, and says whether enough are available and whether any is refused.
  RolloutStatus(const Rollout& rollout, WallTime now);

  void SetProgress(std::string_view status, std::string_view reason, std::string_view message);

  void NotePause();
  // Says whether the rollout has finished, or has moved since the last status.
  void NoteProgress();
  void NoteTimeout();

  bool is_complete() const;
  // When the rollout last moved, if a deadline runs from then.
  std::optional<WallTime> waits_since() const;

  appsv1::DeploymentStatus& next() { return next_; }

 private:
  void Set(const Condition& wanted);
  void Remove(std::string_view type);
  std::string_view progress() const;
  std::string subject() const;
  bool has_deadline() const;

  const Rollout& rollout_;
  const WallTime now_;
  appsv1::DeploymentStatus next_;
};

}  // namespace muster
