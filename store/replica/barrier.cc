#include "store/replica/barrier.h"

#include <pthread.h>

namespace muster {
namespace {

using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

absl::Status Stopping() { return absl::UnavailableError("it is stopping"); }

}  // namespace

Barrier::Barrier(Store& store, ReadHead read_head)
    : read_head_(std::move(read_head)),
      subscriber_(
          std::make_shared<Store::Subscriber>([this](const std::shared_ptr<const Batch>& batch) {
            Release(batch->state.revision());
          })) {
  Release(store.Subscribe(subscriber_).revision());
  thread_ = std::jthread(std::bind_front(&Barrier::Run, this));
}

void Barrier::Pass(Done done) {
  std::unique_lock lock(mutex_);
  if (is_closed_) return done(Stopping());
  arrived_.push_back(std::move(done));
  lock.unlock();
  bell_.Ring();
}

void Barrier::Close() {
  thread_ = {};
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
  for (const Done& done : std::exchange(arrived_, {})) done(Stopping());
  for (const auto& [revision, waiter] : std::exchange(waiting_, {})) waiter.done(Stopping());
}

void Barrier::Run(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "barrier");
  for (; !stop.stop_requested(); bell_.Await(stop, 500ms)) {
    std::unique_lock lock(mutex_);
    std::erase_if(waiting_, [now = Steady::now()](const auto& each) {
      if (each.second.deadline > now) return false;
      each.second.done(absl::UnavailableError("it is still catching up"));
      return true;
    });
    std::vector<Done> asking = std::exchange(arrived_, {});
    if (asking.empty()) continue;
    lock.unlock();
    const absl::StatusOr<Revision> head = read_head_();
    lock.lock();
    for (Done& done : asking) {
      head.ok() && *head > reached_
          ? void(waiting_.emplace(*head, Waiter{Steady::now() + 5s, std::move(done)}))
          : done(head.status());
    }
  }
}

void Barrier::Release(Revision reached) {
  const std::scoped_lock lock(mutex_);
  reached_ = std::max(reached_, reached);
  while (!waiting_.empty() && waiting_.begin()->first <= reached_)
    waiting_.extract(waiting_.begin()).mapped().done(absl::OkStatus());
}

}  // namespace muster
