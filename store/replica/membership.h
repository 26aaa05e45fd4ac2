#pragma once

#include <filesystem>

#include "store/engine/store.h"
#include "store/replica/journal.h"

namespace muster {

// Whether the data folder has been a replica's. Its log may then end before the cluster's does.
bool IsReplicaFolder(const std::filesystem::path& folder);

// Decides whether a data folder belongs with the cluster in etcd. Not thread-safe.
class Membership {
 public:
  // `keys` is the Sealer's fingerprint.
  Membership(std::filesystem::path folder, const Store& store, std::string keys)
      : folder_(std::move(folder)), store_(store), keys_(std::move(keys)) {}

  // Founds the cluster if there is none, marks the folder, and returns the cluster's name. Fails
  // with FailedPrecondition if the two do not belong together.
  absl::StatusOr<std::string> Join(Journal& journal);

  // The same failure, if `head` is not of the log that the folder has a start of.
  absl::Status Check(std::string_view cluster, const Journal::Head& head) const;

 private:
  absl::StatusOr<std::string> Origin() const;

  const std::filesystem::path folder_;
  const Store& store_;
  const std::string keys_;
};

}  // namespace muster
