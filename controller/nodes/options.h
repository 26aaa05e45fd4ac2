#pragma once

#include <functional>

#include "store/base/status.h"
#include "store/value/ip.h"

namespace muster {

// From where nodes get the addresses of their pods.
struct PodRanges {
  uint64_t addresses_per_node() const { return uint64_t{1} << (32 - node_prefix_bits); }
  uint64_t count() const { return cluster.size / addresses_per_node(); }

  absl::Status Check() const {
    if (count() > 0 && count() <= 1 << 22) return absl::OkStatus();
    return BadInput("--cluster-cidr must hold from 1 to 4194304 ranges of --node-cidr-mask-size {}",
                    node_prefix_bits);
  }

  Ipv4Range cluster = {0x0AF40000, 1 << 16};  // 10.244.0.0/16
  int node_prefix_bits = 24;
  Ipv4Range reserved;  // No node's range overlaps it.
};

struct NodeOptions {
  PodRanges pod_ranges;
  // Whether the store refuses new data, heartbeats included. Without it, it never does.
  std::function<bool()> disk_is_full;
};

}  // namespace muster
