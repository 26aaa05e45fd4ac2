#pragma once

#include <absl/container/inlined_vector.h>
#include <absl/numeric/int128.h>

#include <limits>
#include <string>
#include <vector>

#include "controller/scheduler/model/pod_class.h"
#include "store/base/time.h"

namespace muster {

struct Taint {
  std::string key;
  std::string value;
  std::string effect;
};

// A node, and the pods that are bound to it or have been promised it.
class NodeState {
 public:
  static constexpr size_t kNoSlot = std::numeric_limits<size_t>::max();

  explicit NodeState(std::string name) : name_(std::move(name)) {}

  // Takes the Node as it now is, or nullptr if it is gone; pods may be bound to it all the same.
  // Returns whether anything but its images has changed that a decision can depend on.
  bool Describe(ObjectPtr node);

  // Puts `pod` at `key`, or removes what is there if it has no class. Returns the former class.
  PodClassPtr SetResident(std::string_view key, const ClassifiedPod& pod);
  bool HasResident(std::string_view key) const { return IndexOf(key) < residents_.size(); }
  void AddNominee(const ClassifiedPod& pod) { nominees_.push_back(pod); }
  PodClassPtr RemoveNominee(std::string_view key);

  const std::string& name() const { return name_; }
  bool exists() const { return object_ != nullptr; }
  const ObjectPtr& object() const { return object_; }
  WallTime created() const { return created_; }
  std::optional<std::string_view> Label(std::string_view key) const {
    return object_->metadata().Label(key);
  }
  bool is_cordoned() const { return is_cordoned_; }
  const std::vector<Taint>& taints() const { return taints_; }

  // Cpu is in millicores. "pods" counts as a resource of which each pod asks for one. Sums are
  // saturated. Room is negative if the node has shrunk under its pods.
  int64_t Allocatable(std::string_view resource) const { return Find(resource).allocatable; }
  int64_t Requested(std::string_view resource) const;
  absl::int128 Room(std::string_view resource) const;
  // What NodeResourcesFit's score takes to be requested.
  int64_t Assumed(std::string_view resource) const;

  // Visits the name of each that the node offers or has been asked for.
  template <typename Visit>
  void ForEachResource(Visit visit) const {
    for (const Account& account : accounts_) visit(account.resource);
  }

  // In no particular order.
  const std::vector<ClassifiedPod>& residents() const { return residents_; }
  const std::vector<ClassifiedPod>& nominees() const { return nominees_; }
  const std::vector<HostPort>& host_ports() const { return host_ports_; }
  const std::vector<Disk>& disks() const { return disks_; }
  const std::vector<const PodVolumes*>& volumes() const { return volumes_; }

  size_t slot = kNoSlot;  // Its place in the Columns.
  uint64_t version = 0;   // No other node, and no other state of this one, has had it.

 private:
  // Sums are wider than amounts, so that what was added can be taken away again exactly.
  struct Account {
    std::string resource;
    int64_t allocatable = 0;
    absl::int128 requested = 0;
  };

  size_t IndexOf(std::string_view key) const;
  const Account& Find(std::string_view resource) const;
  Account& Open(std::string_view resource);
  void Count(const PodClass& pod, int sign);

  std::string name_;
  ObjectPtr object_;
  WallTime created_;
  bool is_cordoned_ = false;
  std::vector<Taint> taints_;
  absl::InlinedVector<Account, 3> accounts_;
  absl::int128 assumed_cpu_millis_ = 0;
  absl::int128 assumed_memory_bytes_ = 0;
  std::vector<ClassifiedPod> residents_;
  std::vector<size_t> key_hashes_;  // Of the residents, so that a search stays in one array.
  std::vector<ClassifiedPod> nominees_;
  std::vector<HostPort> host_ports_;
  std::vector<Disk> disks_;
  std::vector<const PodVolumes*> volumes_;
};

inline constexpr int64_t kLargestAmount = std::numeric_limits<int64_t>::max();

inline int64_t Clamped(absl::int128 amount) {
  return static_cast<int64_t>(std::clamp<absl::int128>(amount, -kLargestAmount, kLargestAmount));
}

// An amount for each node that has any, such as its number of some pods.
using Tally = absl::flat_hash_map<const NodeState*, int64_t>;

}  // namespace muster
