#pragma once

#include <string>
#include <vector>

#include "controller/minion/capacity.h"

namespace muster {

// What a cloud knows of a minion. What it does not know is empty or zero.
struct Machine {
  struct Address {
    std::string type;  // As in a Node's status.
    std::string text;
  };

  std::string provider_id;
  // Otherwise it is starting, restarting or in an unknown state: it gets no Node, and loses none.
  bool is_running = true;
  std::string region;
  std::string zone;
  std::string type;
  std::string network_factor;
  std::vector<Address> addresses;
  MachineSize size;
  int64_t swap_bytes = 0;
  std::string machine_id;
  std::string boot_id;
};

}  // namespace muster
