#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#include "controller/minion/sync.h"

namespace muster {

class Store;

struct MinionOptions {
  std::vector<Minion> machines;
  std::string machines_file;  // Empty for none.
  std::string name_pattern = ".*";
  Duration cache_ttl = std::chrono::seconds(30);
  SyncOptions sync;
};

// Keeps a Node for each minion of the configured sources. Thread-safe.
class MinionKeeper {
 public:
  // `store` must outlive the keeper.
  static absl::StatusOr<std::unique_ptr<MinionKeeper>> Create(const MinionOptions& options,
                                                              Store& store);

  // Brings the Nodes in line now, and from then on whenever the caches go stale. A keeper that
  // is not started does not know the server's flags, and touches no Node unasked.
  void Start();

  absl::Status Add(std::string_view name);
  // Takes the minion from its source, unless that no longer lists it, and deletes its Node.
  absl::Status Remove(std::string_view name);

  std::vector<SourceListing> Listings() const;

 private:
  struct Source {
    std::string name;
    std::unique_ptr<CachingRegistry> registry;
    absl::Status logged_error;
  };

  MinionKeeper(const MinionOptions& options, Store& store)
      : store_(store), ttl_(options.cache_ttl), sync_(options.sync) {}

  void Sync();

  Store& store_;
  const Duration ttl_;
  std::vector<Source> sources_;
  std::mutex mutex_;  // Held while anything is written.
  std::condition_variable_any idle_;
  MinionSync sync_;
  std::jthread thread_;
};

}  // namespace muster
