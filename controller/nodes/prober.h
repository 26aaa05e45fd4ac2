#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <thread>

namespace muster {

class Store;

// How a probe connects.
struct ProbeAccess {
  std::string certificate;  // As PEM, like the key.
  std::string key;
  // Is asked once a name is resolved, since clients can write a Node's addresses.
  std::function<bool(std::string_view ip, uint16_t port)> may_dial;
};

// Probes minions, and writes their Ready condition, until the thread is destroyed. `store` must
// outlive it. `get_access` is called for each round that has a minion to probe.
std::jthread StartProbing(Store& store, std::function<ProbeAccess()> get_access);

}  // namespace muster
