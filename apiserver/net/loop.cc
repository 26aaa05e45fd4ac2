#include "apiserver/net/loop.h"

#include <pthread.h>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

namespace muster {

Loop::Loop(const char* name, int threads)
    : context_(std::make_unique<boost::asio::io_context>(threads)) {
  for (int i = 0; i < threads; ++i) {
    threads_.emplace_back([this, name, work = boost::asio::make_work_guard(*context_)] {
      pthread_setname_np(pthread_self(), name);
      context_->run();
    });
  }
}

Loop::~Loop() { Stop(); }

void Loop::Post(Task task) { boost::asio::post(*context_, std::move(task)); }

Loop::Timer Loop::After(Duration delay, Task task) {
  auto timer = std::make_shared<boost::asio::steady_timer>(*context_, delay);
  // A timer that has just expired can no longer be cancelled, hence the weak pointer.
  timer->async_wait(
      [alive = std::weak_ptr(timer), task = std::move(task)](boost::system::error_code) {
        if (!alive.expired()) task();
      });
  return timer;
}

void Loop::Stop() {
  context_->stop();
  for (std::thread& thread : threads_) thread.join();
  threads_.clear();
}

}  // namespace muster
