#pragma once

#include <optional>
#include <string>

#include "controller/record/identity.h"
#include "store/log/retention.h"
#include "store/rules/admission/resource_options.h"

namespace muster {

// What holds once the flags and the log's Settings are put together.
struct Settled {
  bool simulates = false;
  std::vector<Event> events;  // For the log, to follow the state.
};

// Gives the cluster its settings, namespaces, priority classes and roles, where it lacks them.
// Whether the cluster is simulated is fixed when it is made; fails if `asks_simulation` contradicts
// that. A canonical `policy` replaces the last.
absl::StatusOr<Settled> Bootstrap(const State& state, Uptime uptime, bool asks_simulation,
                                  const std::optional<std::string>& policy,
                                  const RetentionChoice& retention = {},
                                  const ResourceOptions& resources = {});

// As Bootstrap, for a folder that is new or a recording of `source`. It writes the settings alone.
absl::StatusOr<std::vector<Event>> BootstrapRecording(const State& state, Uptime uptime,
                                                      const record::Identity& source,
                                                      const RetentionChoice& retention);

}  // namespace muster
