#pragma once

#include <optional>
#include <string>
#include <vector>

#include "controller/minion/keeper.h"
#include "controller/nodes/options.h"
#include "controller/record/identity.h"
#include "store/log/retention.h"
#include "store/replica/etcd.h"
#include "store/rules/admission/resource_options.h"
#include "store/rules/context.h"

namespace muster {

struct ServeOptions {
  std::string data_dir;  // Empty for the default.
  std::string listen = "127.0.0.1:6443";
  std::string advertise_address;
  std::vector<std::string> more_names;  // For the serving certificate.
  std::vector<std::string> allowed_origins;
  std::vector<std::string> controllers;
  std::optional<std::string> scheduler_config;  // A path. Without one the log's policy stays.
  RetentionChoice retention;
  std::optional<int64_t> most_state_bytes;  // By default, half of the memory.
  MinionOptions minions;
  EtcdOptions etcd;
  bool checks_minion_health = true;
  bool simulates = false;
  PodRanges pod_ranges;
  RuleOptions rules;
  std::optional<record::Identity> recorded_source;  // Set by `record` alone.
  ResourceOptions resources;
  Duration metric_resolution = std::chrono::seconds(15);
};

}  // namespace muster
