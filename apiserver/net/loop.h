#pragma once

#include <functional>
#include <memory>
#include <thread>

#include "store/base/time.h"

namespace boost::asio {
class io_context;
}

namespace muster {

// Threads that run tasks and timers. With one thread, what belongs to the loop needs no lock.
class Loop {
 public:
  using Task = std::function<void()>;
  using Timer = std::shared_ptr<void>;  // Dropping it cancels it.

  Loop(const char* name, int threads);
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  ~Loop();

  // Thread-safe.
  void Post(Task task);

  // Call this, and drop the timer, on the loop's one thread.
  [[nodiscard]] Timer After(Duration delay, Task task);

  // Waits for the running tasks. The others are dropped when the loop is destroyed.
  void Stop();

  boost::asio::io_context& context() { return *context_; }

 private:
  std::unique_ptr<boost::asio::io_context> context_;
  std::vector<std::thread> threads_;
};

}  // namespace muster
