#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/node_hash_map.h>

#include <string>

#include "controller/scheduler/model/classifier.h"
#include "controller/scheduler/model/eligibility.h"
#include "controller/scheduler/model/gangs.h"
#include "controller/scheduler/model/groups.h"
#include "controller/scheduler/model/images.h"
#include "controller/scheduler/model/neighbours.h"
#include "controller/scheduler/storage/storage.h"

namespace muster {

// Bindings in the log were made under these rules. Raise it when a decision could come out
// differently, so that a replay does not take an old decision for a wrong one.
inline constexpr int kSchedulerRules = 2;

// What an event may have done for pods that fitted nowhere.
struct Relief {
  bool any() const { return !node.empty() || neighbours || storage || everything; }

  std::string node;         // This one may take what it did not.
  bool neighbours = false;  // Pods, domains, selectors or gangs have changed.
  bool storage = false;
  bool everything = false;
  bool rewords = false;  // It is rare enough to be worth saying anew why each pod waits.
};

// All that a decision reads, folded from events. The live scheduler, `why` and replays all decide
// on one. It keeps caches, so even reads are not thread-safe.
class Fleet {
 public:
  // Takes a Key's resource.
  static bool Reads(std::string_view resource);

  // The objects of a snapshot may come in any order.
  Relief Observe(const Event& event);

  ClassifiedPod Classify(const ObjectPtr& pod) { return classifier_.Classify(pod); }

  // Must come between a change and a decision.
  void Settle();

  const Policy& policy() const { return policy_; }
  uint64_t policy_version() const { return policy_version_; }

  // Returns nullptr if there is no such node.
  const NodeState* Find(std::string_view name) const;
  bool IsBound(const Object& pod) const;
  // The node on which the pod is counted as a nominee, or nullptr.
  const NodeState* NominatedNodeOf(const Object& pod) const;
  const absl::flat_hash_set<const NodeState*>& nodes_with_nominees() const { return promised_; }
  bool HasPodBelow(int32_t priority) const {
    return !priorities_.empty() && priorities_.begin()->first < priority;
  }

  const Eligibility& EligibilityOf(const Constraints& constraints, const Profile& profile) {
    return eligibilities_.Of(constraints, profile, columns_);
  }
  Columns& columns() { return columns_; }
  Neighbours& neighbours() { return neighbours_; }
  const Groups& groups() const { return groups_; }
  const Gangs& gangs() const { return gangs_; }
  const Images& images() const { return images_; }
  const Storage& storage() const { return storage_; }

 private:
  Relief ObserveNode(const Event& event);
  Relief ObservePod(const Event& event);
  Relief ObserveSettings(const Event& event);
  void Nominate(const std::string& key, const ClassifiedPod& pod, Relief& relief);
  void Count(const PodClass& pod, const NodeState& node, int sign);
  NodeState& Open(std::string_view name);
  void ForgetIfUnused(const NodeState& node);

  Policy policy_;
  std::string policy_text_;
  uint64_t policy_version_ = 0;

  Classifier classifier_;
  absl::node_hash_map<std::string, NodeState, StringHash, std::equal_to<>> nodes_;
  uint64_t last_node_version_ = 0;
  StringMap<NodeState*> nominations_;  // By the pod's key.
  absl::flat_hash_set<const NodeState*> promised_;
  absl::btree_map<int32_t, int64_t> priorities_;  // The number of bound pods at each.

  Columns columns_;
  Eligibilities eligibilities_;
  Neighbours neighbours_;
  Groups groups_;
  Gangs gangs_;
  Images images_;
  Storage storage_;
};

}  // namespace muster
