#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "store/engine/core.h"
#include "store/engine/upkeep.h"
#include "store/log/log.h"

namespace muster {

class Switchboard;

// Events that reached the disk together, and the state after them.
struct Batch {
  std::vector<Event> events;
  State state;
};

// A request on its way from any thread to the core, and back with its outcome.
struct PendingWrite {
  Request request;
  Prepared prepared;
  bool is_settled = false;  // The core has had its last word on it.
};

// The running store: a core thread that commits, and a log thread that syncs what has queued and
// only then lets anybody see it. If the log cannot be written, the process ends. Thread-safe.
class Store {
 public:
  using Done = std::function<void(std::vector<PendingWrite>)>;
  using Subscriber = std::function<void(const std::shared_ptr<const Batch>&)>;

  struct Options {
    RuleOptions rules;
    // How many bytes are free on the log's disk. Without it, the disk never counts as full.
    std::function<uint64_t()> free_bytes;
    UpkeepOptions upkeep;
    // Stands in for the system's clocks, on any thread. Its uptime may start anywhere, since only
    // how far it advances counts, and must never fall. It is read at least once an `upkeep.period`.
    std::function<Moment()> clock;
    // Is called once, on one of the store's threads, in place of ending the process. From then on
    // nothing is published, every write fails, whether or not it reached the disk, and the store
    // can be destroyed.
    std::function<void(const absl::Status&)> on_failure;
    std::optional<int64_t> most_state_bytes;  // As for Core::LimitState.
  };

  // It must have `events` accepted elsewhere, or fail.
  using Replicate = std::function<absl::Status(std::span<const Event> events)>;

  // `log` must outlive this object. It refuses writes until it leads.
  Store(Log& log, Log::Recovered recovered, Options options);
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  // Finishes the writes that have been submitted.
  ~Store();

  // These three are for one thread, and the first and last only for a store that does not lead.
  //
  // From now on it commits writes and runs `controllers`. Each batch passes `replicate` before it
  // reaches the log. Once that has failed, every write does, whether or not it took effect.
  void Lead(Controllers controllers, Replicate replicate = {});
  // Finishes the writes that have been submitted, and discards the controllers with whatever has
  // not been published.
  void Follow();
  // Appends and publishes the next events, which were committed elsewhere.
  void Adopt(std::vector<Event> events);

  bool leads() const { return is_open_ && !is_deposed_; }

  // The newest state that is on disk.
  State Snapshot() const;

  const Log& log() const { return log_; }
  Moment Now() const;

  // Prepares `request` on the calling thread. If that yields no changes and awaits no webhooks its
  // outcome is final, since it rests on durable state alone. Otherwise it is for Submit.
  PendingWrite Prepare(Request request) const;

  // Commits the writes in order, each on its own. `done` gets them back, on another thread, once
  // their outcomes may be shown. If one awaits webhooks, they all wait.
  void Submit(std::vector<PendingWrite> writes, Done done);

  // Does all of that, and waits.
  std::vector<absl::StatusOr<Outcome>> WriteAll(std::vector<Request> requests);
  absl::StatusOr<Outcome> Write(Request request);

  // `subscriber` gets every batch after the returned state, on the log thread, before any
  // `done` of that batch. It must not block, nor call the store. Dropping `subscriber` ends it.
  State Subscribe(const std::shared_ptr<Subscriber>& subscriber);

  Switchboard& switchboard() { return *switchboard_; }

  // Waits until no controller has work that is due, and all they did is on disk.
  void AwaitQuiet();

 private:
  struct Submission {
    std::vector<PendingWrite> writes;
    Done done;
    bool awaits_quiet = false;
    std::function<void()> resume;  // Of an inquiry.
  };

  struct Handover {
    std::shared_ptr<const Batch> batch;
    std::vector<Submission> submissions;
    std::vector<Inquiry> inquiries;
  };

  // consultation.cc
  static bool AwaitsWebhooks(const Submission& submission);
  void Consult(Submission submission);
  void TakeAnswers(Submission submission);
  void Ask(Inquiry inquiry);

  void Enqueue(Submission submission);
  void Stop(bool& flag, std::condition_variable& wakes, std::thread& thread);
  void RunCore();
  void RunLog();
  void Publish(const std::shared_ptr<const Batch>& batch);
  void Finish(Handover& work);
  void RunUpkeep(Revision checkpoint);
  void CheckDisk();
  void StopUnlessOk(const absl::Status& status);
  Moment ReadClock() const;

  Log& log_;
  const Options options_;
  const std::unique_ptr<Switchboard> switchboard_;
  std::atomic<Duration> uptime_offset_;  // From the clock's.
  std::optional<Core> core_;             // The core thread's.
  Replicate replicate_;
  std::atomic<bool> is_open_ = false;  // It changes under `mutex_`.
  // It has led or adopted. Until then its settings may be those that its flags are about to
  // replace.
  std::atomic<bool> has_begun_ = false;
  std::atomic<bool> is_deposed_ = false;
  std::atomic<bool> disk_is_full_ = false;
  std::atomic<bool> has_failed_ = false;

  std::mutex mutex_;  // Guards the five members after the condition variables.
  std::condition_variable core_wakes_;
  std::condition_variable log_wakes_;
  std::condition_variable upkeep_wakes_;
  std::vector<Submission> inbox_;
  std::optional<Handover> handover_;  // Set from when the core hands over until the log is done.
  bool stops_core_ = false;
  bool stops_log_ = false;
  bool stops_upkeep_ = false;

  mutable std::mutex published_mutex_;  // Guards the next two.
  State published_;
  std::vector<std::weak_ptr<Subscriber>> subscribers_;

  std::thread core_thread_;
  std::thread log_thread_;
  std::thread upkeep_thread_;
};

}  // namespace muster
