#pragma once

#include <absl/container/btree_map.h>

#include <deque>
#include <optional>
#include <string>

#include "store/base/string_map.h"
#include "store/engine/controller.h"

namespace muster {

// What it takes to bring one key to where it should be.
struct Plan {
  // Made in order. If one is refused the rest are dropped, and the key is tried again later.
  std::deque<Request> writes;
  // When to look again although nothing has happened.
  std::optional<Duration> again_after;
  // How long to leave the key alone whatever happens, if looking at it was costly.
  Duration rest{};
};

// A controller that looks at one key at a time. A subclass says which keys an event wakes, and
// what each then needs; queueing, timers, back-off and the causes of writes are done here.
class Reconciler : public Controller {
 public:
  explicit Reconciler(std::string_view name) : name_(name) {}

  std::string_view name() const final { return name_; }
  void Observe(const Event& event, const State& state) final;
  Uptime NextStep() const final;
  void Step(Cluster& cluster) final;

 protected:
  // For Notice to call. A key that is woken many times before its turn has one turn.
  void Wake(std::string_view key);

 private:
  virtual void Notice(const Event& event, const State& state) = 0;

  // Is called only if there is an object at the woken key.
  virtual Plan Reconcile(const Object& object, const State& state, Moment now) = 0;

  // Hears how each write of the plan for `key` went.
  virtual void Written(const std::string& /*key*/, const Request& /*request*/,
                       const absl::StatusOr<Outcome>& /*outcome*/, Cluster& /*cluster*/) {}

  using Turn = std::pair<Uptime, uint64_t>;  // When, and then who asked first.

  struct Entry {
    std::optional<Turn> turn;
    Uptime rests_until = kNow;
    int failures = 0;
    Revision cause = 0;
  };

  void Schedule(std::string_view key, Entry& entry, Uptime when);
  void StartNextPlan(const Cluster& cluster);
  void WriteNext(Cluster& cluster);
  void FinishPlan(Uptime now, bool has_failed);

  std::string name_;
  StringMap<Entry> entries_;
  absl::btree_map<Turn, std::string> queue_;
  uint64_t turns_given_ = 0;
  const Event* noticed_ = nullptr;  // During Notice.

  std::string active_key_;  // Empty between plans.
  Revision active_cause_ = 0;
  Plan plan_;
};

}  // namespace muster
