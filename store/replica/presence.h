#pragma once

#include <atomic>
#include <thread>

#include "store/replica/journal.h"

namespace muster {

// Keeps a replica's lease alive, and under it a note of how far its log has come. Thread-safe.
class Presence {
 public:
  // `journal` must outlive this object. `describe` is called on a thread of its own.
  Presence(Journal& journal, std::function<Journal::Member()> describe);
  Presence(const Presence&) = delete;
  Presence& operator=(const Presence&) = delete;
  ~Presence();

  // 0 while it has none.
  Journal::LeaseId lease() const { return lease_; }

  // Gives up the lease, and with it any leadership. A new one follows.
  void Withdraw();

 private:
  void Run(const std::stop_token& stop);

  Journal& journal_;
  const std::function<Journal::Member()> describe_;
  std::atomic<Journal::LeaseId> lease_;
  std::jthread thread_;
};

}  // namespace muster
