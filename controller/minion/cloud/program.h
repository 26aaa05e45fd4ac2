#pragma once

#include <string>
#include <vector>

#include "controller/minion/cloud/patience.h"
#include "store/base/status.h"

namespace muster {

struct ProgramResult {
  bool succeeded = false;
  std::string output;  // Its standard error is dropped, since that may hold secrets.
};

// Runs a program from PATH, with `variables` ("NAME=value") ahead of Muster's own. If patience runs
// out, ends it and its children and fails with Unavailable.
absl::StatusOr<ProgramResult> RunProgram(std::vector<std::string> words, const Patience& patience,
                                         std::vector<std::string> variables = {});

}  // namespace muster
