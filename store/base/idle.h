#pragma once

#include <pthread.h>
#include <sched.h>

#include <future>

namespace muster {

// Returns `work()`, which runs, as do the threads that it starts, on time that no other thread
// wants. It gets a thread of its own, since there is no way back from that priority.
template <typename Work>
auto RunWhenIdle(const Work& work) {
  const auto run = [&] {
    const sched_param none{};
    pthread_setschedparam(pthread_self(), SCHED_IDLE, &none);
    return work();
  };
  return std::async(std::launch::async, run).get();
}

}  // namespace muster
