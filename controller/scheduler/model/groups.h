#pragma once

#include <absl/container/node_hash_map.h>

#include "controller/scheduler/model/pod_class.h"
#include "store/state/event.h"

namespace muster {

namespace metav1 {
class ObjectMeta;
}

inline constexpr std::string_view kBudgets = "poddisruptionbudgets.policy";

struct Budget {
  int32_t disruptions_allowed = 0;
  StringSet disrupted;  // The names of pods that it has counted as gone already.
};

// The objects that select pods: Services and controllers, whose pods are spread by default, and
// disruption budgets.
class Groups {
 public:
  static bool Reads(std::string_view resource);

  // The key of the pod's controller, or nothing if that is not of a kind that is read here.
  static std::string ControllerKeyOf(const metav1::ObjectMeta& pod);

  // Returns whether a selector has changed.
  bool Observe(const Event& event);

  // The pods that share the pod's Services and its controller, if it has any.
  std::optional<PodSelector> PeersOf(const PodClass& pod) const;

  template <typename Visit>
  void ForEachBudgetOf(const Identity& pod, Visit visit) const {
    ForEachMatch(budgets_, pod, [&](const Group& group) { visit(group.budget); });
  }
  uint64_t budgets_version() const { return budgets_version_; }

 private:
  struct Group {
    PodSelector pods;
    Budget budget;
  };

  template <typename Visit>
  static void ForEachMatch(const SelectorIndex<Group>& index, const Identity& pod, Visit visit) {
    index.ForEachCandidate(pod, [&](const Group& group) {
      if (group.pods.Matches(pod, {})) visit(group);
    });
  }

  absl::node_hash_map<std::string, Group, StringHash, std::equal_to<>> groups_;  // By key.
  SelectorIndex<Group> services_;
  SelectorIndex<Group> budgets_;
  uint64_t budgets_version_ = 0;
};

}  // namespace muster
