#pragma once

#include <CLI/App.hpp>

#include "cmd/server/options.h"

namespace muster {

// Adds the flags of `serve` and `run`. What `options` holds is shown as their defaults.
void AddServeFlags(CLI::App& command, ServeOptions& options);
void AddRetentionFlags(CLI::App& command, RetentionChoice& retention);

// After a parse: takes from the --config file, if any, the flags that the command line lacks.
void ReadConfigFile(CLI::App& command);

}  // namespace muster
