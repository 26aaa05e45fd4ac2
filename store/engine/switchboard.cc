#include "store/engine/switchboard.h"

namespace muster {

void Switchboard::Ask(std::vector<std::shared_ptr<Dialogue>> dialogues,
                      std::function<void(bool)> done) {
  struct Round {
    std::vector<std::shared_ptr<Dialogue>> dialogues;
    std::function<void(bool)> done;
    std::atomic<size_t> left;
  };
  std::unique_lock lock(mutex_);
  if (is_closed_) {
    lock.unlock();
    return done(false);
  }
  ++under_way_;
  const size_t count = dialogues.size();
  const auto round = std::make_shared<Round>(std::move(dialogues), std::move(done), count);
  for (const std::shared_ptr<Dialogue>& dialogue : round->dialogues) {
    dialogue->Send(pool_, [this, round] {
      if (--round->left == 0) Finish(std::exchange(round->done, {}));
    });
  }
}

// A call that was given up must not count as one that failed, which a webhook may ignore.
void Switchboard::Finish(const std::function<void(bool)>& done) {
  std::unique_lock lock(mutex_);
  const bool is_answered = !is_closed_;
  lock.unlock();
  done(is_answered);
  lock.lock();
  --under_way_;
  finishes_.notify_all();
}

void Switchboard::Close() {
  std::unique_lock lock(mutex_);
  is_closed_ = true;
  while (under_way_ > 0) {
    pool_.Abandon();
    finishes_.wait_for(lock, std::chrono::milliseconds(10));
  }
}

void Switchboard::Open() {
  const std::scoped_lock lock(mutex_);
  is_closed_ = false;
}

}  // namespace muster
