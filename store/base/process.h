#pragma once

#include <sys/types.h>

#include <csignal>
#include <map>
#include <string>
#include <vector>

#include "store/base/status.h"

namespace muster {

struct Program {
  std::vector<std::string> words;                  // The first is looked for on PATH.
  std::map<std::string, std::string> environment;  // On top of this process's.
  sigset_t held_signals{};
  // Descriptors for its standard input and output, or -1 for this process's.
  int input = -1;
  int output = -1;
};

// Starts a child, for which the caller must wait. Fails with NotFound if there is no such program.
absl::StatusOr<pid_t> Spawn(Program program);

// What a shell would say of a status from `waitpid`.
int ExitStatusOf(int wait_status);

}  // namespace muster
