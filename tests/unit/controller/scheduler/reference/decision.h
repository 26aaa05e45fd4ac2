// A plain scheduler, slow and easy to check, against which the real one is tested.
#pragma once

#include <set>

#include "world.h"

namespace muster::reference {

struct Decision {
  std::string node;                    // Empty if the pod fits nowhere.
  std::map<std::string, int> reasons;  // How many nodes were rejected for each.

  // Where the pod would preempt, if anywhere, and the keys of the pods that would go.
  std::string nominated_node;
  std::set<std::string> victims;

  // The rules that had a say in the outcome, so that a test can tell what it has covered.
  std::set<std::string> grounds;
};

// `pod` is one of the world's.
Decision Decide(const World& world, const Pod& pod);

}  // namespace muster::reference
