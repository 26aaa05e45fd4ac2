// Pods as the scheduler sees them. Pods that it cannot tell apart share one PodClass, and classes
// share the parts that they have in common.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "controller/scheduler/model/pod_selector.h"
#include "controller/scheduler/policy/policy.h"
#include "controller/scheduler/storage/pod_volumes.h"

namespace muster {

// Any vendor's, such as "nvidia.com/gpu".
inline bool IsGpu(std::string_view resource) { return resource.ends_with("/gpu"); }

inline bool IsMeasuredInBytes(std::string_view resource) {
  return resource == "memory" || resource == "ephemeral-storage" ||
         resource.starts_with("hugepages-");
}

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

  bool ConflictsWith(const HostPort& other) const {
    return port == other.port && protocol == other.protocol &&
           (ip.empty() || other.ip.empty() || ip == other.ip);
  }

  std::string ip;  // Empty for all addresses.
  std::string protocol;
  int32_t port = 0;
};

struct Disk {
  bool operator==(const Disk&) const = default;

  bool ConflictsWith(const Disk& other) const {
    return identity == other.identity && !(is_shareable && other.is_shareable);
  }

  std::string identity;
  bool is_shareable = false;
};

struct Toleration {
  std::string key;                   // Empty for all keys.
  std::optional<std::string> value;  // Nothing for all values.
  std::string effect;                // Empty for all effects.
};

// Which nodes a pod accepts and likes, whatever runs on them.
struct Constraints {
  uint64_t id = 0;  // Never given twice, so a cache can be keyed by it.
  std::string scheduler_name;
  Selector node_selector;
  NodeAffinity affinity;
  std::vector<Toleration> tolerations;
};

// All that a pod asks of one node, apart from the pods around it and its claims.
struct Demand {
  // Cpu is in millicores.
  int64_t RequestFor(std::string_view resource) const {
    const auto at = std::ranges::find(requests, resource, &ResourceAmount::name);
    return at != requests.end() ? at->amount : 0;
  }

  uint64_t id = 0;
  std::vector<ResourceAmount> requests;  // Only those above zero, and first one of "pods".
  // NodeResourcesFit's score assumes a small request where there is none, and ignores the
  // pod-level requests of the pod being placed though not of those that are bound.
  CpuAndMemory assumed_when_bound;
  CpuAndMemory assumed_when_placed;
  std::vector<HostPort> host_ports;
  std::vector<Disk> disks;
  std::shared_ptr<const Constraints> constraints;
};

struct AffinityTerm {
  enum class Kind : uint8_t { kRequired, kForbidden, kPreferred };

  Kind kind = Kind::kRequired;
  int32_t weight = 0;  // Of a preference. Below zero for anti-affinity.
  std::string topology_key;
  PodSelector pods;
};

struct SpreadConstraint {
  SpreadShape shape;
  PodSelector pods;
};

// What a pod asks of the pods around it.
struct Relations {
  std::vector<AffinityTerm> affinity;
  std::vector<SpreadConstraint> spread;
};

struct PodClass {
  const std::string& scheduler_name() const { return demand->constraints->scheduler_name; }

  uint64_t id = 0;
  std::shared_ptr<const Demand> demand;
  std::shared_ptr<const Identity> identity;
  std::shared_ptr<const Relations> relations;
  int32_t priority = 0;
  bool may_preempt = true;
  bool claims_resources = false;
  std::vector<std::string> images;  // One for each container, with a tag.
  PodVolumes volumes;
  std::string controller_key;  // If its controller is of a kind that is spread by default.
  std::string gang;            // "namespace/name", or empty.
};

using PodClassPtr = std::shared_ptr<const PodClass>;

struct ClassifiedPod {
  ObjectPtr object;
  PodClassPtr pod_class;
};

}  // namespace muster
