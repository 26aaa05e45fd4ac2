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
  Retention retention;
};

// Gives the cluster its settings, namespaces and priority classes, where it lacks them, and
// advances `recovered` past that. Whether the cluster is simulated is fixed when
// it is made; fails if `asks_simulation` contradicts that. A canonical `policy` replaces the last.
absl::StatusOr<Settled> Bootstrap(Log& log, Log::Recovered& recovered, bool asks_simulation,
                                  const std::optional<std::string>& policy,
                                  const RetentionChoice& retention = {},
                                  const ResourceOptions& resources = {});

// As Bootstrap, for a folder that is new or a recording of `source`. It writes the settings alone.
absl::StatusOr<Retention> BootstrapRecording(Log& log, Log::Recovered& recovered,
                                             const record::Identity& source,
                                             const RetentionChoice& retention);

}  // namespace muster
