// Pods as the scheduler sees them. Pods that it cannot tell apart share one PodClass.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/base/string_map.h"
#include "store/value/selector.h"

namespace muster {

struct CpuAndMemory {
  int64_t cpu_millis = 0;
  int64_t memory_bytes = 0;
};

struct ResourceAmount {
  std::string name;
  int64_t amount = 0;
};

struct HostPort {
  bool operator==(const HostPort&) const = default;

  std::string ip;
  std::string protocol;
  int32_t port = 0;
};

// A disk that pods of one node can share only if all of them allow it.
struct Disk {
  bool operator==(const Disk&) const = default;

  std::string identity;
  bool is_shareable = false;
};

struct Toleration {
  std::string key;                   // Empty for all keys.
  std::optional<std::string> value;  // Nothing for all values.
  std::string effect;                // Empty for all effects.
};

// What decides whether a pod may go to a node, whatever runs there.
struct Constraints {
  struct Term {
    Selector labels;
    Selector name;  // On the one field that a term can match.
  };

  uint64_t id = 0;  // Never given twice, so a cache can be keyed by it.
  Selector node_selector;
  std::optional<std::vector<Term>> required_terms;  // One of which must match.
  std::optional<StringSet> named_nodes;             // If the terms leave only these.
  std::vector<Toleration> tolerations;
};

struct PodClass {
  uint64_t id = 0;
  std::vector<ResourceAmount> requests;  // Only those above zero.
  CpuAndMemory requested;
  // LeastAllocated assumes a small request where there is none, and ignores the pod-level
  // requests of the pod being placed though not of those that are bound.
  CpuAndMemory assumed_when_bound;
  CpuAndMemory assumed_when_placed;
  std::vector<HostPort> host_ports;
  std::vector<Disk> disks;
  std::shared_ptr<const Constraints> constraints;
  // A hard requirement that the scheduler cannot check, for which the pod must wait.
  std::string_view unsupported;
};

using PodClassPtr = std::shared_ptr<const PodClass>;

// Finds a pod's class without parsing the pod, unless the class is new.
class PodClasses {
 public:
  PodClassPtr Of(std::string_view pod);

 private:
  std::shared_ptr<const Constraints> ConstraintsOf(std::string_view spec);

  // By the encoding of just those fields that matter.
  StringMap<PodClassPtr> classes_;
  StringMap<std::shared_ptr<const Constraints>> constraints_;
  uint64_t classes_made_ = 0;
  uint64_t constraints_made_ = 0;
};

}  // namespace muster
