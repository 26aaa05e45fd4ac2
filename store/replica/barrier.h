#pragma once

#include <map>
#include <thread>

#include "store/base/bell.h"
#include "store/engine/store.h"

namespace muster {

// Holds readers back until the store has all that was acknowledged, by any replica, before they
// came. Those that arrive together share one question to etcd. Thread-safe.
class Barrier {
 public:
  using Done = std::function<void(const absl::Status&)>;
  using ReadHead = std::function<absl::StatusOr<Revision>()>;

  // `store` must outlive this object.
  Barrier(Store& store, ReadHead read_head);

  // Calls `done` once, on any thread, within a few seconds. It must not block.
  void Pass(Done done);

  // Fails those that wait, and all that come later.
  void Close();

 private:
  struct Waiter {
    std::chrono::steady_clock::time_point deadline;
    Done done;
  };

  void Run(const std::stop_token& stop);
  void Release(Revision reached);

  const ReadHead read_head_;
  Bell bell_;
  std::mutex mutex_;  // Guards the next four.
  bool is_closed_ = false;
  Revision reached_ = 0;
  std::vector<Done> arrived_;
  std::multimap<Revision, Waiter> waiting_;
  const std::shared_ptr<Store::Subscriber> subscriber_;
  std::jthread thread_;
};

}  // namespace muster
