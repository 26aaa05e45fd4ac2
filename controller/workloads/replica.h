// A workload's pods.
#pragma once

#include <optional>
#include <vector>

#include "controller/runtime/reconciler.h"

namespace muster {

namespace corev1 {
class Pod;
class PodTemplateSpec;
}  // namespace corev1

// What matters of one pod. It points into the object.
struct Replica {
  explicit Replica(const Object& pod);

  bool has_ended() const { return phase == "Succeeded" || phase == "Failed"; }
  bool is_active() const { return !has_ended() && !is_terminating; }
  bool is_ready() const { return ready_since.has_value(); }

  // Whether it has been ready for that long. If only time is lacking, `plan` gets a timer.
  bool IsAvailable(int32_t min_ready_seconds, WallTime now, Plan& plan) const;

  const Object* object;
  std::string_view node;
  std::string_view phase;
  bool is_terminating;
  std::optional<WallTime> ready_since;
  int64_t restarts = 0;  // Of all its containers.
};

std::vector<Replica> ReplicasOf(const std::vector<ObjectPtr>& pods);

// The least useful go first, then those on crowded nodes, then the least proven.
void SortForDeletion(std::vector<Replica>& replicas);

// A pod that `workload` controls, with a generated name.
corev1::Pod PodFrom(const Object& workload, const corev1::PodTemplateSpec& from);

inline constexpr int64_t kMostWritesAtOnce = 10'000;

// How many pods one plan may add to these. It at most doubles them, so that a template that is
// refused wastes little, and it keeps a slip in `replicas` from filling the memory.
int64_t RoomBeside(const std::vector<Replica>& replicas);

}  // namespace muster
