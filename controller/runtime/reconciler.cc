#include "controller/runtime/reconciler.h"

#include <utility>

namespace muster {

using namespace std::chrono_literals;

void Plan::RestAfter(size_t objects) {
  constexpr size_t kCheap = 100;
  if (objects > kCheap) rest += 10us * objects;
}

Duration Doubled(Duration first, int64_t times, Duration most) {
  constexpr int64_t kEnough = 24;
  return std::min(first * (int64_t{1} << std::min(times, kEnough)), most);
}

void Reconciler::Observe(const Event& event, const State& state) {
  noticed_ = &event;
  const std::string& key = event.object->key;
  const auto suspended = suspended_.empty() ? suspended_.end() : suspended_.find(key);
  if ((key == active_key_ || suspended != suspended_.end()) && !event.actor.IsController(name_)) {
    // They were for an object that has since changed.
    Plan& plan = key == active_key_ ? plan_ : suspended->second.plan;
    plan.writes.clear();
    plan.remarks.clear();
    Wake(key);
  } else if (event.after() == nullptr && key != active_key_ && entries_.contains(key)) {
    Wake(key);  // So that it is forgotten now: its timer may have years to run.
  }
  Notice(event, state);
  noticed_ = nullptr;
}

Uptime Reconciler::NextStep() const {
  if (!active_key_.empty() || !answered_.empty()) return kNow;
  return queue_.empty() ? kNever : queue_.begin()->first.first;
}

void Reconciler::Step(Cluster& cluster) {
  if (active_key_.empty()) answered_.empty() ? StartNextPlan(cluster) : ResumePlan(cluster);
  if (active_key_.empty()) return;
  const bool is_done = plan_.writes.empty();
  if (!is_done) WriteNext(cluster);
  if (plan_.writes.empty()) {
    for (const Remark& remark : std::exchange(plan_.remarks, {}))
      Tell(active_key_, remark, cluster);
  }
  if (is_done) FinishPlan(cluster.now().uptime, false);
}

void Reconciler::Wake(std::string_view key) {
  Entry& entry = entries_[key];
  const bool is_own_doing = noticed_->actor.IsController(name_);
  // Its own writes must not cut a back-off short, or a key that always fails would spin.
  if (is_own_doing && entry.failures > 0 && entry.turn) return;
  if (!is_own_doing) entry.cause = noticed_->revision();
  Schedule(key, entry, std::max(entry.rests_until, noticed_->time.uptime));
}

void Reconciler::Wake(std::string_view key, Revision cause) {
  Wake(key);
  entries_[key].cause = cause;
}

void Reconciler::Tell(std::string_view key, const Remark& remark, Cluster& cluster) {
  if (const auto entry = entries_.find(key);
      remark.is_warning && entry != entries_.end() && entry->second.failures > 0)
    return;
  if (const ObjectPtr about = cluster.state().Find(key))
    own_recorder_.Record(*about, remark, cluster);
}

void Reconciler::Schedule(std::string_view key, Entry& entry, Uptime when) {
  if (entry.turn && entry.turn->first <= when) return;
  if (entry.turn) queue_.erase(*entry.turn);
  entry.turn = {when, turns_given_++};
  queue_.emplace(*entry.turn, key);
}

void Reconciler::StartNextPlan(const Cluster& cluster) {
  active_key_ = std::move(queue_.extract(queue_.begin()).mapped());
  Entry& entry = entries_[active_key_];
  entry.turn.reset();
  if (const auto suspended = suspended_.find(active_key_); suspended != suspended_.end()) {
    suspended->second.was_woken = true;
    return active_key_.clear();
  }
  active_cause_ = entry.cause;
  const ObjectPtr& object = cluster.state().Find(active_key_);
  plan_ = object != nullptr ? Reconcile(*object, cluster.state(), cluster.now()) : Plan();
  entry.rests_until = plan_.rest > Duration() ? cluster.now().uptime + plan_.rest : kNow;
}

void Reconciler::WriteNext(Cluster& cluster) {
  Request request = std::move(plan_.writes.front());
  plan_.writes.pop_front();
  request.cause = active_cause_;
  const absl::StatusOr<Outcome> outcome =
      cluster.Write(request, [this, key = active_key_](absl::StatusOr<Outcome> late) {
        suspended_[key].outcome = std::move(late);
        answered_.push_back(key);
      });
  if (!IsAwaitingWebhooks(outcome.status())) {
    Written(active_key_, request, outcome, cluster);
    return TakeOutcome(request, outcome, cluster);
  }
  suspended_[std::exchange(active_key_, {})] = {std::exchange(plan_, {}), active_cause_,
                                                std::move(request), outcome};
}

void Reconciler::ResumePlan(Cluster& cluster) {
  active_key_ = std::move(answered_.front());
  answered_.pop_front();
  Suspended resumed = std::move(suspended_.extract(active_key_).mapped());
  plan_ = std::move(resumed.plan);
  active_cause_ = resumed.cause;
  if (resumed.was_woken) Schedule(active_key_, entries_[active_key_], cluster.now().uptime);
  // If the object has gone meanwhile, nothing would erase what a subclass notes about it now.
  if (cluster.state().Find(active_key_) != nullptr)
    Written(active_key_, resumed.request, resumed.outcome, cluster);
  TakeOutcome(resumed.request, resumed.outcome, cluster);
}

void Reconciler::TakeOutcome(const Request& request, const absl::StatusOr<Outcome>& outcome,
                             Cluster& cluster) {
  const bool was_gone = request.verb == Verb::kDelete && absl::IsNotFound(outcome.status());
  if (!outcome.ok() && !was_gone) FinishPlan(cluster.now().uptime, true);
}

void Reconciler::FinishPlan(Uptime now, bool has_failed) {
  const std::string key = std::exchange(active_key_, {});
  const Plan plan = std::exchange(plan_, {});
  Entry& entry = entries_[key];
  entry.failures = has_failed ? entry.failures + 1 : 0;
  if (has_failed) {
    if (entry.turn) queue_.erase(*std::exchange(entry.turn, std::nullopt));
    Schedule(key, entry, now + Doubled(5ms, entry.failures - 1, LongestBackOff()));
  } else if (plan.again_after) {
    Schedule(key, entry, now + *plan.again_after);
  } else if (!entry.turn && plan.rest == Duration()) {
    entries_.erase(key);
  }
}

}  // namespace muster
