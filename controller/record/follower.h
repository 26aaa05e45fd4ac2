#pragma once

#include <atomic>
#include <semaphore>
#include <thread>

#include "controller/record/backoff.h"
#include "controller/record/journal.h"
#include "controller/record/survey.h"

namespace muster::record {

// What the followers of one source share.
struct Commons {
  static constexpr int kListsAtOnce = 4;

  const Endpoint endpoint;
  const Wanted wanted;
  Journal& journal;
  const std::function<void()> ask_for_discovery;
  std::atomic<bool> is_reachable = true;  // While it is not, one line says so for all kinds.
  std::counting_semaphore<> lists{kListsAtOnce};
};

// Lists and watches one kind into the journal, on a thread of its own, until it is destroyed.
class Follower {
 public:
  Follower(Commons& commons, RemoteKind kind);

  const RemoteKind& kind() const { return kind_; }

  // Whether its first list is over, for better or worse, or was not needed.
  bool has_started() const { return has_started_; }

  // So that many can wind down side by side.
  void AskToStop() { thread_.request_stop(); }

 private:
  void Run(const std::stop_token& stop);
  void Resume();
  absl::Status List(const std::stop_token& stop);
  absl::Status Watch(const std::stop_token& stop);
  void Recover(const absl::Status& failure, const std::stop_token& stop);
  void LosePosition(std::string reason);
  std::optional<Report> ReportOf(Report::Type type, Json item);
  void Say(const std::string& line);

  Commons& commons_;
  Journal& journal_;
  const RemoteKind kind_;
  const std::string& name_ = kind_.storage_name;
  const std::unique_ptr<Client> client_;
  Position position_;
  std::string gap_;  // Why the next list follows a gap, if it does.
  Backoff backoff_;
  std::string last_said_;
  std::atomic<bool> has_started_ = false;
  std::jthread thread_;
};

}  // namespace muster::record
