#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "controller/replay/what_if/workload.h"

namespace muster {

// How a replay differs from the log.
struct Scenario {
  std::optional<std::string> policy;  // As the log keeps one. Without it, the logged ones apply.
  double arrival_scale = 1;
  std::vector<ObjectPtr> added_nodes;
  StringSet removed_nodes;
  bool reschedules = false;  // Pods that were first seen with a node arrive without one.
};

struct Simulated {
  Timeline timeline;
  // The scaled length of the workload, or more if a pod was bound later than that.
  Duration length{};
  int64_t pinned_pods = 0;
  int64_t displaced_pods = 0;
  // How many pods of an unknown scheduler were given to a profile, by the two names.
  std::map<std::pair<std::string, std::string>, int64_t> adopted_pods;
};

// Runs the real scheduler, alone and in virtual time. The result depends on the arguments alone.
Simulated Simulate(const Workload& workload, const Scenario& scenario);

}  // namespace muster
