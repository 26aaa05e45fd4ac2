// How the scheduler is set up. A default Profile is Kubernetes' default one.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "controller/scheduler/model/node_terms.h"
#include "store/value/well_known.h"

namespace muster {

enum class Plugin : uint8_t {
  kNodeUnschedulable,
  kTaintToleration,
  kNodeAffinity,
  kNodePorts,
  kNodeResourcesFit,
  kVolumeRestrictions,
  kNodeVolumeLimits,
  kVolumeBinding,
  kVolumeZone,
  kPodTopologySpread,
  kInterPodAffinity,
  kDefaultPreemption,
  kNodeResourcesBalancedAllocation,
  kImageLocality,
  kCoscheduling,
};

inline constexpr auto kPluginNames = std::to_array<std::string_view>(
    {"NodeUnschedulable", "TaintToleration", "NodeAffinity", "NodePorts", "NodeResourcesFit",
     "VolumeRestrictions", "NodeVolumeLimits", "VolumeBinding", "VolumeZone", "PodTopologySpread",
     "InterPodAffinity", "DefaultPreemption", "NodeResourcesBalancedAllocation", "ImageLocality",
     "Coscheduling"});

inline std::string_view NameOf(Plugin plugin) {
  return kPluginNames.at(static_cast<size_t>(plugin));
}

// Keeps the sum of all weighted scores within 32 bits.
inline constexpr int32_t kMaxPluginWeight = 1'000'000;
inline constexpr size_t kMaxScoredResources = 16;
inline constexpr std::string_view kDefaultScheduler = "default-scheduler";
inline constexpr std::string_view kHostnameLabel = "kubernetes.io/hostname";

// A topology spread constraint, but for the pods that it counts.
struct SpreadShape {
  std::string topology_key;
  int32_t max_skew = 1;
  bool is_required = false;
  int32_t min_domains = 1;
  bool honours_node_affinity = true;
  bool honours_taints = false;
};

struct Profile {
  enum class Strategy : uint8_t { kLeastAllocated, kMostAllocated, kRequestedToCapacityRatio };

  struct ScoredResource {
    std::string name;
    int32_t weight = 1;  // From 1 to 100.
  };

  // Whether the plugin filters, or for the two that do not, whether it acts.
  bool Runs(Plugin plugin) const { return !switched_off[static_cast<size_t>(plugin)]; }
  // 0 if it does not score.
  int32_t WeightOf(Plugin plugin) const { return weights.at(static_cast<size_t>(plugin)); }

  std::string scheduler_name{kDefaultScheduler};
  std::bitset<kPluginNames.size()> switched_off;
  std::array<int32_t, kPluginNames.size()> weights = {0, 3, 2, 0, 1, 0, 0, 0, 0, 2, 2, 0, 1, 1, 0};

  Strategy strategy = Strategy::kLeastAllocated;
  std::vector<ScoredResource> scored_resources = {{"cpu"}, {"memory"}};
  // For kRequestedToCapacityRatio: the score, from 0 to 100, at each percentage of use.
  std::array<int32_t, 101> score_by_use{};
  std::vector<std::string> balanced_resources = {"cpu", "memory"};
  // Extended resources that are not checked for room, by name and by the part before the slash.
  std::vector<std::string> ignored_resources;
  std::vector<std::string> ignored_resource_groups;

  NodeAffinity added_affinity;
  int32_t hard_pod_affinity_weight = 1;
  bool ignores_preferences_of_bound_pods = false;
  // For pods without constraints of their own. Nothing stands for the system's defaults.
  std::optional<std::vector<SpreadShape>> default_spread;
};

struct Policy {
  // Returns nullptr if the pod is some other scheduler's.
  const Profile* Find(std::string_view scheduler_name) const {
    const auto at = std::ranges::find(profiles, scheduler_name, &Profile::scheduler_name);
    return at != profiles.end() ? &*at : nullptr;
  }

  // That which stands in for another scheduler: the default one's, or else the first.
  const Profile& Usual() const {
    static const Profile kDefault;
    const Profile* usual = Find(kDefaultScheduler);
    return usual != nullptr ? *usual : profiles.empty() ? kDefault : profiles.front();
  }

  const Profile& For(std::string_view scheduler_name) const {
    const Profile* own = Find(scheduler_name);
    return own != nullptr ? *own : Usual();
  }

  std::vector<Profile> profiles = {Profile()};
};

}  // namespace muster
