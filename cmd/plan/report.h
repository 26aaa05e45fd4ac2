// What the plans' reports share.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cmd/client/print.h"
#include "cmd/flags/command.h"
#include "cmd/plan/load.h"
#include "controller/plan/counted.h"

namespace muster {

struct PlanReport {
  Json data;
  std::vector<std::vector<Row>> tables;  // Each starts with its heading, and may be cut short.
  std::string answer;
};

// Adds the flags that all plans have, and has the command load the site and print what `plan`
// makes.
SiteOptions& Plans(Command& command, std::function<absl::StatusOr<PlanReport>(LoadedSite&)> plan);

// Adds -n, and -f, which it returns.
Flag TakesManifests(Command& command, SiteOptions& options);

// "[#####.....]  50%", or a dash.
std::string Bar(std::optional<double> share);

void AddScaleUp(Command& plan);
void AddScaleDown(Command& plan);
void AddFit(Command& plan);

}  // namespace muster
