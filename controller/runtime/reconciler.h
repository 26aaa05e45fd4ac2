#pragma once

#include <absl/container/btree_map.h>

#include <deque>
#include <optional>
#include <string>

#include "controller/runtime/event_recorder.h"
#include "store/base/string_map.h"
#include "store/engine/controller.h"

namespace muster {

// What it takes to bring one key to where it should be.
struct Plan {
  // Keeps the sooner of this and an earlier wish.
  void AgainAfter(Duration time) { again_after = std::min(again_after.value_or(time), time); }
  // For a key that each change of many objects wakes, and that has looked at them all.
  void RestAfter(size_t objects);

  // Made in order. If one is refused the rest are dropped, and the key is tried again later.
  std::deque<Request> writes;
  // When to look again although nothing has happened.
  std::optional<Duration> again_after;
  // How long to leave the key alone whatever happens, if looking at it was costly.
  Duration rest{};
  // Events about the key's object, for when all the writes have been made.
  std::vector<Remark> remarks;
};

// `first`, doubled so many times, up to `most`.
Duration Doubled(Duration first, int64_t times, Duration most);

// A controller that looks at one key at a time. A subclass says which keys an event wakes, and
// what each then needs; queueing, timers, back-off and the causes of writes are done here.
class Reconciler : public Controller {
 public:
  // `component` is a constant, and the source of its Events.
  explicit Reconciler(std::string_view name, std::string_view component = {})
      : name_(name), own_recorder_(component) {}

  std::string_view name() const final { return name_; }
  void Observe(const Event& event, const State& state) final;
  Uptime NextStep() const final;
  void Step(Cluster& cluster) final;

 protected:
  // For Notice to call. A key that is woken many times before its turn has one turn.
  // Its writes name the last change by another that woke it as their cause, or else `cause`.
  void Wake(std::string_view key);
  void Wake(std::string_view key, Revision cause);

  // Records an Event about the object at `key`, if that is still there. A key that is being
  // tried again has had its warning.
  void Tell(std::string_view key, const Remark& remark, Cluster& cluster);

 private:
  virtual void Notice(const Event& event, const State& state) = 0;

  // Is called only if there is an object at the woken key.
  virtual Plan Reconcile(const Object& object, const State& state, Moment now) = 0;

  // Hears how each write of the plan for `key` went.
  virtual void Written(const std::string& /*key*/, const Request& /*request*/,
                       const absl::StatusOr<Outcome>& /*outcome*/, Cluster& /*cluster*/) {}

  virtual Duration LongestBackOff() const { return std::chrono::minutes(5); }

  using Turn = std::pair<Uptime, uint64_t>;  // When, and then who asked first.

  struct Entry {
    std::optional<Turn> turn;
    Uptime rests_until = kNow;
    int failures = 0;
    Revision cause = 0;
  };

  // A plan whose next write is with webhooks. Other keys have their turns meanwhile.
  struct Suspended {
    Plan plan;
    Revision cause = 0;
    Request request;
    absl::StatusOr<Outcome> outcome;
    bool was_woken = false;
  };

  void Schedule(std::string_view key, Entry& entry, Uptime when);
  void StartNextPlan(const Cluster& cluster);
  void WriteNext(Cluster& cluster);
  void ResumePlan(Cluster& cluster);
  void TakeOutcome(const Request& request, const absl::StatusOr<Outcome>& outcome,
                   Cluster& cluster);
  void FinishPlan(Uptime now, bool has_failed);

  std::string name_;
  EventRecorder own_recorder_;
  StringMap<Entry> entries_;
  absl::btree_map<Turn, std::string> queue_;
  uint64_t turns_given_ = 0;
  const Event* noticed_ = nullptr;  // During Notice.

  std::string active_key_;  // Empty between plans.
  Revision active_cause_ = 0;
  Plan plan_;
  StringMap<Suspended> suspended_;
  std::deque<std::string> answered_;  // The keys among those that can go on.
};

}  // namespace muster
