#pragma once

#include <vector>

#include "store/schema/proto/apps_v1.pb.h"
#include "store/state/object.h"

namespace muster {

inline constexpr std::string_view kTemplateHashLabel = "pod-template-hash";
inline constexpr std::string_view kRevisionAnnotation = "deployment.kubernetes.io/revision";
inline constexpr std::string_view kDesiredAnnotation = "deployment.kubernetes.io/desired-replicas";
inline constexpr std::string_view kMaxAnnotation = "deployment.kubernetes.io/max-replicas";

// One of a Deployment's ReplicaSets.
struct Stage {
  int64_t size() const { return set.spec().replicas(); }
  // Its status may not yet show that it has shrunk, so these take whichever is safer.
  int64_t available() const { return std::min<int64_t>(set.status().available_replicas(), size()); }
  int64_t occupied() const { return std::max<int64_t>(set.status().replicas(), size()); }
  bool is_empty() const {
    return occupied() == 0 && set.status().observed_generation() >= set.metadata().generation();
  }
  std::optional<int64_t> Annotated(std::string_view key) const;
  int64_t revision() const { return Annotated(kRevisionAnnotation).value_or(0); }

  ObjectPtr object;
  appsv1::ReplicaSet set;
};

// A Deployment with its ReplicaSets.
struct Rollout {
  Rollout(const Object& stored, std::vector<ObjectPtr> sets);
  Rollout(const Rollout&) = delete;
  Rollout& operator=(const Rollout&) = delete;

  int64_t replicas() const { return deployment.spec().replicas(); }
  bool is_rolling() const { return deployment.spec().strategy().type() == "RollingUpdate"; }
  int64_t max_surge() const;
  int64_t max_unavailable() const;

  template <typename Measure>
  int64_t Sum(Measure measure) const {
    int64_t sum = 0;
    for (const Stage& stage : stages) sum += std::invoke(measure, stage);
    return sum;
  }

  const Object& object;
  appsv1::Deployment deployment;
  std::vector<Stage> stages;  // Oldest first.
  Stage* current = nullptr;   // The one that has the Deployment's template, if any.
};

}  // namespace muster
