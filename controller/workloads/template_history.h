#pragma once

#include "controller/runtime/reconciler.h"
#include "store/schema/proto/core_v1.pb.h"

namespace muster {

inline constexpr std::string_view kRevisionLabel = "controller-revision-hash";

// The versions of a StatefulSet's or DaemonSet's template, which ControllerRevisions keep.
class TemplateHistory {
 public:
  // `hash_label` is the label by which these carry their hash.
  TemplateHistory(const Object& workload, std::vector<ObjectPtr> revisions,
                  std::string_view hash_label);

  // Returns the newest revision if it holds `wanted`. Otherwise it adds to `plan` what will make
  // it so, or counts a collision.
  const Object* Settle(const corev1::PodTemplateSpec& wanted, int32_t& collisions,
                       const State& state, Plan& plan) const;

  // Returns nothing if there is no such revision, or it holds no template.
  std::optional<corev1::PodTemplateSpec> TemplateOf(std::string_view name) const;

  // Deletes the oldest of those that are not in use, down to `limit`.
  void Trim(int32_t limit, absl::FunctionRef<bool(const Object&)> is_in_use, Plan& plan) const;

 private:
  const Object& workload_;
  std::vector<ObjectPtr> revisions_;  // Oldest first.
  std::string_view hash_label_;
};

}  // namespace muster
