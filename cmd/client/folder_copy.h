// What `backup`, `restore` and a replica that catches up share.
#pragma once

#include <absl/functional/function_ref.h>

#include <filesystem>

#include "controller/client/client.h"
#include "store/log/data_folder.h"
#include "store/state/object.h"

namespace muster {

// Makes a data folder at `path`, which must be missing or empty, of what `fill` puts in a draft.
// If that fails, or a signal ends the process, nothing is left.
absl::Status MakeWholeFolder(const std::filesystem::path& path,
                             absl::FunctionRef<absl::Status(const DataFolder& draft)> fill);

// Copies a server's log into `folder`, checks the copy, and returns its newest revision.
absl::StatusOr<Revision> FetchLog(Client& client, const std::filesystem::path& folder,
                                  const std::stop_token& stop = {});

// Syncs the folder and all that is in it.
absl::Status SyncAll(const std::filesystem::path& folder);

// Copies the files of one folder into another, which is made if it is missing.
absl::Status CopyFiles(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace muster
