#pragma once

#include <deque>
#include <mutex>

#include "store/base/time.h"
#include "store/state/object.h"

namespace muster {

// The batches that a leader has left in etcd, and which of them may go. Thread-safe.
class Backlog {
 public:
  // A replica that is back within these need not copy a peer's log.
  static constexpr Duration kKeptTime = std::chrono::minutes(2);
  static constexpr size_t kKeptBytes = size_t{32} << 20;
  // Up to this, etcd keeps what a running replica has yet to read.
  static constexpr size_t kMostBytes = size_t{512} << 20;

  void Add(Revision last, size_t bytes, Uptime now);

  // Returns the last revision that may go, or 0. `slowest` is that of the replica furthest behind.
  Revision TakeExpired(Revision slowest, Uptime now);

 private:
  struct Entry {
    Revision last;
    size_t bytes;
    Uptime time;
  };

  std::mutex mutex_;
  std::deque<Entry> entries_;
  size_t bytes_ = 0;
};

}  // namespace muster
