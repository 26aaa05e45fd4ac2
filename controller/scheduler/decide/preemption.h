#pragma once

#include <array>
#include <compare>
#include <optional>
#include <vector>

#include "controller/scheduler/decide/trial.h"

namespace muster {

// Whether the pod and its profile allow it at all.
inline bool MayPreempt(const Query& query) {
  return query.pod_class.may_preempt && query.profile.Runs(Plugin::kDefaultPreemption);
}

// Whether the room that was made for the pod is still being vacated. It evicts no more meanwhile.
bool AwaitsVictims(const Query& query);

// Takes the pods that are less important than the query's off the node in `trial`, and returns
// them. Those of its own gang stay.
std::vector<const ClassifiedPod*> LiftLesserPods(const Query& query, const NodeState& node,
                                                 Trial& trial);

struct Placement {
  ClassifiedPod pod;
  const NodeState* node = nullptr;
  std::vector<ClassifiedPod> victims;  // The most important first.
};

// Finds the node on which the fewest and least important evictions make room for a pod.
// It must be used with one fleet only.
class Preemptor {
 public:
  // For a pod that no node can take as it is. The result has no node if evictions would not help.
  Placement MakeRoom(const Query& query, const ClassifiedPod& pod);

 private:
  // The lesser is the better node.
  struct Harm {
    auto operator<=>(const Harm&) const = default;

    int64_t broken_budgets = 0;
    int32_t top_priority = 0;
    int64_t priority_sum = 0;
    size_t victims = 0;
    int64_t negated_top_start = 0;
  };

  // What was found on each slot for one kind of pod, and the node's version then.
  struct Survey {
    std::tuple<uint64_t, int32_t, uint64_t, uint64_t> subject;
    std::vector<std::pair<uint64_t, std::optional<Harm>>> harms;
  };

  static std::optional<Harm> Assess(const Query& query, const NodeState& node,
                                    std::vector<ClassifiedPod>* victims = nullptr);
  Survey& SurveyFor(const Query& query);

  std::array<Survey, 8> surveys_;
};

}  // namespace muster
