#pragma once

#include <pthread.h>
#include <sched.h>

#include <chrono>
#include <future>
#include <utility>

namespace muster {

// From now on this thread runs, as do the threads that it starts, on time that no other wants.
inline void GiveWayToAll() {
  const sched_param none{};
  pthread_setschedparam(pthread_self(), SCHED_IDLE, &none);
}

// Returns `work()`, which gives way to all. There is no way back, so it gets a thread of its own.
template <typename Work>
auto RunWhenIdle(const Work& work) {
  const auto run = [&] {
    GiveWayToAll();
    return work();
  };
  return std::async(std::launch::async, run).get();
}

inline bool RunsWhenIdle() { return sched_getscheduler(0) == SCHED_IDLE; }

// Tells long work when to pause for writes. A low priority is not enough where two threads share a
// core, or where the work is done by the thread that takes the writes.
class Pacer {
 public:
  // While writes are heavy, each 2 ms of work is followed by `pause`.
  explicit Pacer(std::chrono::milliseconds pause) : pause_(pause) {}

  // `writes` counts up. Returns how long to pause, having worked since the last call.
  std::chrono::microseconds PauseAt(int64_t writes) {
    using namespace std::chrono_literals;
    constexpr auto kStint = 2ms;
    constexpr auto kBusyGap = 500us;  // Between two writes.
    const auto now = std::chrono::steady_clock::now();
    if (now < stint_start_ + kStint) return {};
    const auto elapsed = now - std::exchange(counted_at_, now);
    const int64_t before = std::exchange(writes_, writes);
    const auto pause = before > 0 && (writes - before) * kBusyGap > elapsed ? pause_ : 0ms;
    stint_start_ = now + pause;
    return pause;
  }

 private:
  std::chrono::milliseconds pause_;
  std::chrono::steady_clock::time_point stint_start_;
  std::chrono::steady_clock::time_point counted_at_;
  int64_t writes_ = 0;
};

}  // namespace muster
