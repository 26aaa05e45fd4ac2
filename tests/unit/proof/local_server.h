#pragma once

#include <atomic>
#include <filesystem>

#include "proof/faulty_disk.h"
#include "proof/local_transport.h"

namespace muster::proof {

// Time that stands still until it is moved. Thread-safe.
class ManualClock {
 public:
  Duration served() const { return served_; }
  Moment Now() const {
    const Duration served = served_;
    return {kStart + skew_.load() + served, served};
  }

  // Only one thread may call this.
  void Pass(Duration time) { served_ = served() + time; }
  void SetWallClockOffBy(Duration skew) { skew_ = skew; }

 private:
  static constexpr WallTime kStart{std::chrono::seconds(1'800'000'000)};

  std::atomic<Duration> served_{};
  std::atomic<Duration> skew_{};
};

// One run of a server in this process: the log, the store with the scheduler, and the API.
class LocalServer {
 public:
  static constexpr Duration kRetention = std::chrono::minutes(8);

  // `disk` and `clock` must outlive this object.
  LocalServer(FaultyDisk& disk, const ManualClock& clock);
  // Unless it has been killed, it stops in good order.
  ~LocalServer();

  absl::Status Start(const std::filesystem::path& folder);

  // To its clients and its disk, the process ends here. Thread-safe.
  void Kill();
  // The clients' part of that. Thread-safe.
  void DropConnections();

  // Whether it ended itself because it could not write.
  bool has_given_up() const { return has_given_up_; }

  void set_disk_is_nearly_full(bool is_full) { disk_is_nearly_full_ = is_full; }

  // These need a start that succeeded.
  Transport& transport() { return *transport_; }
  void AwaitQuiet() { store_->AwaitQuiet(); }

 private:
  Store::Options StoreOptions();

  FaultyDisk& disk_;
  const ManualClock& clock_;
  std::atomic<bool> has_given_up_ = false;
  std::atomic<bool> disk_is_nearly_full_ = false;

  std::mutex mutex_;  // Guards the next two against the store's threads.
  bool is_dead_ = false;
  std::unique_ptr<LocalTransport> transport_;

  std::unique_ptr<Log> log_;
  std::unique_ptr<Store> store_;
  std::unique_ptr<ApiServer> api_;
};

}  // namespace muster::proof
