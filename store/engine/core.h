#pragma once

#include <memory>
#include <vector>

#include "store/engine/controller.h"
#include "store/write/prepare.h"

namespace muster {

using Controllers = std::vector<std::unique_ptr<Controller>>;

// Puts writes in one order and runs the controllers. It does no I/O, and takes time and
// randomness from its caller. Not thread-safe.
class Core final : public Cluster {
 public:
  Core(State state, RuleOptions options, Random random, Controllers controllers, Moment now);

  const State& state() const override { return state_; }
  Moment now() const override { return now_; }
  void set_now(Moment now) { now_ = now; }

  // While it is, only deletions and writes that free space are committed.
  void set_disk_is_full(bool is_full) { disk_is_full_ = is_full; }

  absl::StatusOr<Outcome> Write(Request request) override;
  absl::Status WriteTogether(std::vector<Request> requests) override;

  // Commits a change that was made elsewhere, and so is subject to no rules.
  void Inject(EventType type, Object object, Actor actor = {});

  // Commits what was prepared from an earlier state, having prepared it again if it is stale.
  void Commit(const Request& request, Prepared& prepared);

  // Gives each controller that has work up to `steps` steps.
  void RunControllers(int steps);
  Uptime NextStep() const;

  // The events since the last call, for the log.
  std::vector<Event> TakeEvents();
  size_t untaken_events() const { return events_.size(); }

 private:
  absl::StatusOr<Outcome> PrepareAndApply(Request& request);
  void Apply(const Request& request, Prepared& prepared);
  void Notify();

  State state_;
  RuleOptions options_;
  Random random_;
  Controllers controllers_;
  Moment now_;
  bool disk_is_full_ = false;
  const Controller* running_ = nullptr;
  std::vector<Event> events_;
  size_t observed_events_ = 0;
};

}  // namespace muster
