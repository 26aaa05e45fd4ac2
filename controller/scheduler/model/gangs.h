#pragma once

#include <absl/container/btree_set.h>

#include "controller/scheduler/model/pod_class.h"
#include "store/base/status.h"
#include "store/state/event.h"

namespace muster {

namespace metav1 {
class ObjectMeta;
}

// The pods that are bound together or not at all, by the labels and the PodGroups of the
// coscheduling plugin.
class Gangs {
 public:
  // Whether this is the resource of PodGroups.
  static bool Reads(std::string_view resource);

  // "namespace/name", or nothing if the pod is in no gang.
  static std::string NameOf(const metav1::ObjectMeta& pod);

  void ObservePodGroup(const Event& event);
  // `pod` has no class if it is gone or has finished. Returns whether a gang has changed.
  bool ObservePod(const std::string& key, const ClassifiedPod& pod);

  // How many members it needs: the most that any of them asks for, or else what its PodGroup says.
  // Fails if nothing does.
  absl::StatusOr<int64_t> MinimumOf(const std::string& gang) const;
  int64_t CountBound(const std::string& gang) const;
  int64_t CountWaiting(const std::string& gang) const;
  // By priority, then age, then name.
  std::vector<ClassifiedPod> Waiting(const std::string& gang) const;

 private:
  struct Gang {
    int64_t bound = 0;
    StringMap<ClassifiedPod> waiting;
    absl::btree_multiset<int32_t> minimums;  // From the members' labels.
  };

  struct Member {
    bool operator==(const Member&) const = default;

    PodClassPtr pod_class;
    bool is_bound = false;
  };

  const Gang& Find(const std::string& gang) const;

  StringMap<Gang> gangs_;
  StringMap<Member> members_;    // By key.
  StringMap<int64_t> minimums_;  // By the key of a PodGroup.
};

}  // namespace muster
