#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cmd/client/progress.h"
#include "cmd/client/session.h"
#include "controller/plan/workloads.h"

namespace muster {

// The flags that all plans have.
struct SiteOptions {
  std::string at;
  std::string scheduler_config;
  std::vector<std::string> files;
  std::string namespace_name;
  bool shows_times = false;
};

// A cluster that has been read, and the manifests applied to the copy.
struct LoadedSite {
  std::unique_ptr<Site> site;
  std::vector<PlannedWorkload> workloads;
  WallTime now;
  double seconds = 0;  // Which the reading took.
};

// Only ever sends GET. `progress` must outlive the result.
absl::StatusOr<LoadedSite> LoadSite(Session& session, const SiteOptions& options,
                                    Progress& progress);

}  // namespace muster
