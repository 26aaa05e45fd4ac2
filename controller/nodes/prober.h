#pragma once

#include <functional>
#include <string>
#include <thread>

namespace muster {

class Store;

// What a probe shows to a kubelet, as PEM.
struct ProbeIdentity {
  std::string certificate;
  std::string key;
};

// Probes minions, and writes their Ready condition, until the thread is destroyed. `store` must
// outlive it. `identify` is called for each round that has a minion to probe.
std::jthread StartProbing(Store& store, std::function<ProbeIdentity()> identify);

}  // namespace muster
