#pragma once

#include <functional>
#include <mutex>
#include <optional>

#include "controller/minion/registry.h"
#include "store/base/time.h"

namespace muster {

// What a cache knows of its source.
struct Listing {
  std::shared_ptr<const std::vector<Minion>> minions;  // The last good list; nullptr if none yet.
  int64_t serial = 0;                                  // How many good lists there have been.
  Uptime listed_at{};
  absl::Status error;  // Of the last try.
};

// Answers from memory for `ttl` after each try of the source, and with the last good list while
// the source fails. Thread-safe; callers that find it stale together cause one refresh.
class CachingRegistry final : public Registry {
 public:
  using Clock = std::function<Uptime()>;

  CachingRegistry(std::unique_ptr<Registry> source, Duration ttl, Clock clock)
      : source_(std::move(source)), ttl_(ttl), clock_(std::move(clock)) {}

  absl::StatusOr<std::vector<Minion>> List() override;

  // These refresh at once.
  absl::Status Insert(std::string_view name) override;
  absl::Status Delete(std::string_view name) override;

  // Refreshes first if the cache is stale.
  Listing Fresh();
  // Never waits for the source.
  Listing Peek() const;
  void Invalidate();

 private:
  void Refresh();

  const std::unique_ptr<Registry> source_;
  const Duration ttl_;
  const Clock clock_;

  std::mutex source_mutex_;  // Held while the source is called. Guards `tried_at_`.
  std::optional<Uptime> tried_at_;
  mutable std::mutex listing_mutex_;
  Listing listing_;
};

}  // namespace muster
