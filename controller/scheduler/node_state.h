#pragma once

#include <absl/container/inlined_vector.h>
#include <absl/numeric/int128.h>

#include <limits>
#include <string>
#include <vector>

#include "controller/scheduler/pod_class.h"
#include "store/state/object.h"

namespace muster {

struct Taint {
  bool operator==(const Taint&) const = default;

  std::string key;
  std::string value;
  std::string effect;
};

// A node, and the sum of the pods that are bound to it.
class NodeState {
 public:
  static constexpr size_t kNoSlot = std::numeric_limits<size_t>::max();

  explicit NodeState(std::string name) : name_(std::move(name)) {}

  // Takes the Node as it now is, or nullptr if it is gone; pods may be bound to it all the same.
  // Returns whether anything has changed that a decision can depend on.
  bool Describe(ObjectPtr node);

  void Add(const PodClass& pod) { Count(pod, 1); }
  void Remove(const PodClass& pod) { Count(pod, -1); }

  const std::string& name() const { return name_; }
  bool exists() const { return object_ != nullptr; }
  int64_t created_seconds() const { return created_seconds_; }
  std::optional<std::string_view> Label(std::string_view key) const {
    return object_->metadata().Label(key);
  }
  bool is_cordoned() const { return is_cordoned_; }
  const std::vector<Taint>& hard_taints() const { return hard_taints_; }

  // Cpu is in millicores. "pods" counts as a resource of which each pod asks for one.
  // All are saturated, and room is negative if the node has shrunk under its pods.
  int64_t Allocatable(std::string_view resource) const;
  int64_t Requested(std::string_view resource) const;
  int64_t Room(std::string_view resource) const;
  CpuAndMemory assumed() const;
  int64_t pods() const { return Requested("pods"); }

  const std::vector<HostPort>& host_ports() const { return host_ports_; }
  const std::vector<Disk>& disks() const { return disks_; }

  size_t slot = kNoSlot;  // Its place in the Ranker's columns.

 private:
  // Sums are wider than amounts, so that what was added can be taken away again exactly.
  struct Account {
    std::string resource;
    int64_t allocatable = 0;
    absl::int128 requested = 0;
  };

  const Account& Find(std::string_view resource) const;
  Account& Open(std::string_view resource);
  void Count(const PodClass& pod, int sign);

  std::string name_;
  ObjectPtr object_;
  int64_t created_seconds_ = 0;
  bool is_cordoned_ = false;
  std::vector<Taint> hard_taints_;
  absl::InlinedVector<Account, 3> accounts_;
  absl::int128 assumed_cpu_millis_ = 0;
  absl::int128 assumed_memory_bytes_ = 0;
  std::vector<HostPort> host_ports_;
  std::vector<Disk> disks_;
};

}  // namespace muster
