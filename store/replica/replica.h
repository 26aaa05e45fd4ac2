#pragma once

#include <filesystem>

#include "store/replica/backlog.h"
#include "store/replica/barrier.h"
#include "store/replica/membership.h"
#include "store/replica/presence.h"

namespace muster {

// One store among several that act as one. It folds etcd's log into the store, and has the store
// lead when etcd says that it may. Thread-safe.
class StoreReplica {
 public:
  // What a leader begins with.
  struct Opening {
    std::vector<Event> events;
    Controllers controllers;
  };

  // The functions are called from Run.
  struct Options {
    std::filesystem::path folder;
    std::string url;  // At which the others reach this one.
    // How long an empty folder leaves an empty etcd to one that has a history.
    Duration founding_delay{};
    std::function<absl::StatusOr<Opening>()> open;
    std::function<absl::Status()> on_lead;
    std::function<void()> on_follow;
    std::function<void()> on_present;  // It has caught up, with a leader in place.
    std::function<void()> on_new_leader;
    std::function<void()> on_cut_off;  // It has lost touch with etcd's quorum.
    // Copies a peer's log aside, since etcd no longer has what follows this one.
    std::function<absl::Status(const std::string& url, const std::stop_token&)> copy_from;
  };

  enum class Ending : uint8_t { kStopped, kCopied };

  // The references must outlive this object, and `store` must follow.
  StoreReplica(Store& store, Journal& journal, const Sealer& sealer, Options options);

  // Call it once. It waits for etcd as long as it takes, and fails only if that cannot help.
  absl::StatusOr<Ending> Run(const std::stop_token& stop);

  // As Barrier::Pass.
  void AwaitPresent(Barrier::Done done);

  // The leader's, as last heard; or nothing.
  std::string leader_url() const;

 private:
  absl::StatusOr<Revision> ReadHead();
  absl::Status Join(const std::stop_token& stop);
  // One look at etcd, and what follows from it.
  absl::Status Follow(const std::stop_token& stop);
  absl::Status Lead(int64_t term, const std::stop_token& stop);
  absl::Status HoldOffice(int64_t term, Backlog& backlog, const std::stop_token& stop);
  absl::Status CopyFromPeer(const std::stop_token& stop);
  absl::StatusOr<Journal::News> ReadNews(const std::optional<Journal::Head>& own);
  void NoteContact(const absl::Status& status);
  void NoteLeader(const std::string& url);

  Store& store_;
  Journal& journal_;
  const Options options_;
  Membership membership_;
  Bell bell_;
  std::optional<Presence> presence_;
  std::string last_trouble_;
  bool has_copied_ = false;

  mutable std::mutex mutex_;  // Guards the next three.
  std::string cluster_;       // Run's thread, which alone writes it, may read it freely.
  std::string leader_url_;
  absl::Status contact_;

  Barrier barrier_;
};

}  // namespace muster
