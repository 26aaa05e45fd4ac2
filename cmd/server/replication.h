#pragma once

#include "cmd/server/assembly.h"

namespace muster {

// Runs a data folder as one replica, on a thread of its own. When the folder has fallen too far
// behind, it takes a peer's log in place of its own, and assembles the parts anew.
class Replication {
 public:
  // Returns once it answers, or after a short while if etcd is not up. The references must outlive
  // the result. If it later cannot go on, it calls `on_failure` on its own thread.
  static absl::StatusOr<std::unique_ptr<Replication>> Start(
      const DataFolder& folder, const Assembly::Setup& setup, const ServerIdentity& identity,
      std::unique_ptr<Etcd> etcd, bool had_keys, std::function<void(absl::Status)> on_failure);

 private:
  Replication(const DataFolder& folder, const Assembly::Setup& setup,
              const ServerIdentity& identity, std::unique_ptr<Etcd> etcd, std::string_view secret);

  // Returns whether Start was still waiting for it.
  bool EndStart(const absl::Status& status);
  absl::Status Run(Duration founding_delay, const std::stop_token& stop);
  absl::Status CopyFrom(const std::string& url, const std::stop_token& stop) const;
  absl::Status TakeCopy() const;
  std::filesystem::path copy_path() const { return folder_.path() / "log.copy"; }

  const DataFolder& folder_;
  const Assembly::Setup& setup_;
  const ServerIdentity& identity_;
  const std::unique_ptr<Etcd> etcd_;
  const Sealer sealer_;
  Journal journal_;

  std::mutex mutex_;  // Guards the next two.
  std::condition_variable changed_;
  std::optional<absl::Status> start_;  // Set once it answers, or fails, or Start stops waiting.
  std::jthread thread_;
};

}  // namespace muster
