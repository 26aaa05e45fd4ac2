#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "store/base/string_map.h"
#include "store/engine/controller.h"
#include "store/write/prepare.h"

namespace muster {

using Controllers = std::vector<std::unique_ptr<Controller>>;

// Questions for webhooks about a controller's write.
struct Inquiry {
  std::shared_ptr<Dialogue> dialogue;
  std::function<void(bool is_answered)> resume;  // For the core's thread.
};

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

  // From now on no object is added once the state weighs this much. Those that are there may grow
  // by an eighth more, so that pods are still bound and reported on.
  void LimitState(int64_t most_bytes);

  using Cluster::Write;
  absl::StatusOr<Outcome> Write(Request request, Later later) override;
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

  // They are to be asked only once the events before them are on disk.
  std::vector<Inquiry> TakeInquiries() { return std::exchange(inquiries_, {}); }
  bool has_inquiries() const { return !inquiries_.empty(); }

 private:
  struct Consultation {
    std::shared_ptr<Dialogue> dialogue;  // nullptr while it is being asked.
    Uptime since{};
  };

  Prepared PrepareAndApply(Request& request, std::shared_ptr<Dialogue> dialogue);
  void Defer(Request request, std::shared_ptr<Dialogue> dialogue, Later later);
  absl::Status TryWithAnswers(Request& request);
  absl::Status CheckRoom(const Request& request, const Prepared& prepared) const;
  void Apply(const Request& request, Prepared& prepared);
  void Notify();

  State state_;
  RuleOptions options_;
  Random random_;
  Controllers controllers_;
  Moment now_;
  bool disk_is_full_ = false;
  std::optional<int64_t> most_state_bytes_;
  int64_t state_bytes_ = 0;  // Is right only if there is a limit.
  const Controller* running_ = nullptr;
  std::vector<Event> events_;
  size_t observed_events_ = 0;
  std::vector<Inquiry> inquiries_;
  StringMap<Consultation> consultations_;  // Of WriteTogether, by what each write asks for.
  Uptime forgets_at_ = Controller::kNow;
};

}  // namespace muster
