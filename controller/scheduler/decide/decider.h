#pragma once

#include <string>
#include <vector>

#include "controller/scheduler/decide/preemption.h"
#include "controller/scheduler/decide/ranker.h"
#include "store/write/request.h"

namespace muster {

// Beside room on a node, the changes that could alter a decision to wait.
struct Interests {
  static Interests All() { return {true, true, true}; }

  bool neighbours = false;
  bool storage = false;
  bool every_node = false;  // Even one that cannot take the pod.
};

struct Decision {
  enum class Kind : uint8_t {
    kBind,
    kPrepare,  // Promise the nodes, evict the victims and reserve the volumes.
    kAwait,    // Victims are leaving.
    kNowhere,
  };

  // Those whom it concerns, given the one for which it was asked.
  std::span<const ClassifiedPod> pods(const ClassifiedPod& asked) const {
    return members.empty() ? std::span(&asked, 1) : members;
  }

  Kind kind = Kind::kNowhere;
  std::vector<Placement> placements;
  std::vector<Request> volume_writes;
  bool is_for_gang = false;
  std::vector<ClassifiedPod> members;  // Of the gang, if they were all considered.
  std::string message;                 // Why the pod does not fit as things are.
  Interests interests;
};

// Decides for a pod, or for its whole gang. The answer is a function of the pod and the fleet,
// which it leaves as it was.
class Decider {
 public:
  enum class Words : uint8_t { kIfCheap, kWanted };

  // `fleet` must outlive this object.
  explicit Decider(Fleet& fleet) : fleet_(fleet) {}

  Decision Decide(const ClassifiedPod& pod, Words words = Words::kIfCheap);

  // The node for the pod on its own, as things are, or nullptr. Every binding is to this node,
  // that of a gang's member too, given the bindings before it.
  const NodeState* Choose(const ClassifiedPod& pod) { return Best(Query(fleet_, pod)); }

  // A rough measure of the work done so far, in tenths of a microsecond.
  int64_t effort() const { return effort_; }

 private:
  class GangPlanner;

  const NodeState* Best(const Query& query);
  Decision DecideAlone(const ClassifiedPod& pod, Words words);
  Decision DecideForGang(const ClassifiedPod& pod, int64_t minimum);

  Fleet& fleet_;
  Ranker ranker_;
  Preemptor preemptor_;
  int64_t effort_ = 0;
};

}  // namespace muster
