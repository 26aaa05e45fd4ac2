#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#include "controller/minion/cloud/source.h"
#include "controller/minion/sync.h"

namespace muster {

class Store;

struct MinionOptions {
  std::vector<Minion> machines;
  std::string machines_file;  // Empty for none.
  CloudOptions cloud;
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

  // Adds the last source. Call it at most once, and before anything else.
  absl::Status AddCloud(CloudSource cloud);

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
    std::vector<std::string> logged_clashes;
    bool is_slow = false;  // Then it has a thread of its own, and nothing else waits for it.
  };

  MinionKeeper(const MinionOptions& options, Store& store)
      : store_(store),
        name_pattern_(options.name_pattern),
        ttl_(options.cache_ttl),
        sync_(options.sync) {}

  absl::Status AddSource(std::string_view name, std::unique_ptr<Registry> source, Duration ttl);
  void FollowCloud(const std::stop_token& stop);
  static void LogTrouble(Source& source);
  void Sync();

  Store& store_;
  const std::string name_pattern_;
  const Duration ttl_;
  Duration cloud_ttl_{};
  std::stop_source cancel_cloud_{std::nostopstate};
  std::vector<Source> sources_;
  std::mutex mutex_;  // Held while anything is written.
  std::condition_variable_any idle_;
  MinionSync sync_;
  std::jthread thread_;
  std::jthread cloud_thread_;
};

}  // namespace muster
