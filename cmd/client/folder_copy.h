// What `backup` and `restore` share.
#pragma once

#include <absl/functional/function_ref.h>

#include <filesystem>

#include "store/log/data_folder.h"

namespace muster {

// Makes a data folder at `path`, which must be missing or empty, of what `fill` puts in a draft.
// If that fails, or a signal ends the process, nothing is left.
absl::Status MakeWholeFolder(const std::filesystem::path& path,
                             absl::FunctionRef<absl::Status(const DataFolder& draft)> fill);

// Copies the files of one folder into another, which is made if it is missing.
absl::Status CopyFiles(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace muster
