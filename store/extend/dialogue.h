#pragma once

#include <atomic>
#include <optional>

#include "store/base/string_map.h"
#include "store/net/http_pool.h"
#include "store/value/json.h"

namespace muster {

// What one write has asked of webhooks, and what they said. Prepare does no I/O: where it lacks an
// answer it leaves a question here and gives up, and it is run again once that has been answered.
// Each run has the same time and random numbers, so it asks the same unless the state has changed.
class Dialogue {
 public:
  struct Exchange {
    std::string uid;
    HttpPool::Request request;
    absl::StatusOr<HttpPool::Response> response = absl::UnknownError("it has not answered");
  };

  Dialogue(uint64_t seed, WallTime now) : seed_(seed), now_(now) {}

  uint64_t seed() const { return seed_; }
  WallTime now() const { return now_; }

  // Sends `review` with a new `request.uid`, and returns the `response` in the answer. Returns
  // nothing while there is none yet.
  std::optional<absl::StatusOr<Json>> Ask(std::string_view webhook, HttpPool::Request request,
                                          Json review);

  bool has_questions() const { return !unsent_.empty(); }

  // Calls `done` on the pool's thread, once each question has been answered or has failed. Until
  // then no other thread may touch this object.
  void Send(HttpPool& pool, std::function<void()> done);

 private:
  const uint64_t seed_;
  const WallTime now_;
  StringMap<std::unique_ptr<Exchange>> exchanges_;  // By webhook and review.
  std::vector<Exchange*> unsent_;
  std::atomic<size_t> unanswered_ = 0;
};

}  // namespace muster
