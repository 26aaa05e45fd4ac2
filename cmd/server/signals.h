#pragma once

#include <csignal>
#include <initializer_list>

namespace muster {

// Holds signals back, in this thread and all that it starts later, until they are awaited.
class HeldSignals {
 public:
  HeldSignals(std::initializer_list<int> signals) {
    sigemptyset(&held_);
    for (const int signal : signals) sigaddset(&held_, signal);
    pthread_sigmask(SIG_BLOCK, &held_, &before_);
  }

  siginfo_t Await() const {
    siginfo_t info{};
    while (sigwaitinfo(&held_, &info) < 0) continue;
    return info;
  }

  const sigset_t& held() const { return held_; }

  // The mask that a child process should have.
  const sigset_t& before() const { return before_; }

 private:
  sigset_t held_{};
  sigset_t before_{};
};

}  // namespace muster
