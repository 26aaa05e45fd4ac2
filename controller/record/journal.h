#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "controller/record/positions.h"
#include "store/engine/store.h"

namespace muster::record {

// What a source says of one object.
struct Report {
  enum Type : uint8_t {
    kListed,  // It is an event only if it differs from what is stored.
    kChanged,
    kGone,
  };

  Type type = kListed;
  std::shared_ptr<Object> object;
};

// The one writer of a recording. It turns reports into events, and commits them in batches
// together with the positions that they reach. Thread-safe.
class Journal {
 public:
  using Fail = std::function<void(absl::Status)>;

  // After a write has failed, `fail` is called once and all else is dropped.
  Journal(Store& store, std::filesystem::path file, Positions positions, Fail fail);
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  // Writes what is queued.
  ~Journal();

  // Queues either or both, as one step. It waits while the queue is full, which holds the source
  // back to the pace of the disk.
  void Add(const std::string& kind, std::optional<Report> report,
           std::optional<Position> position = {});

  // Notes that changes of `kind` are missing after its position.
  void MarkGap(const std::string& kind, const std::string& reason);

  // As MarkGap, for a kind that has objects and is not followed; once for each reason.
  void MarkUnfollowed(const std::string& kind, const std::string& reason);

  // Reports as gone each object under `prefix` that is not `kept`.
  void Sweep(const std::string& prefix, const std::function<bool(const Object&)>& kept);

  // Waits until all that has been queued is on disk, and returns the state then.
  State Settled();

  // As queued.
  std::optional<Position> PositionOf(const std::string& kind);

  // Whether anything of `kind` has been recorded.
  bool Knows(const std::string& kind);

 private:
  void Run();
  absl::Status Write(const std::vector<Report>& reports, Positions reached);

  Store& store_;
  const std::filesystem::path file_;
  const Fail fail_;
  Positions written_;  // The thread's.

  std::mutex mutex_;  // Guards all below.
  std::condition_variable has_work_;
  std::condition_variable has_progressed_;
  std::vector<Report> queue_;
  size_t queued_bytes_ = 0;
  uint64_t added_reports_ = 0;
  uint64_t written_reports_ = 0;
  Positions queued_;
  bool has_moved_ = false;
  bool stops_ = false;
  std::thread thread_;
};

}  // namespace muster::record
