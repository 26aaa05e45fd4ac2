#include "controller/runtime/stopwatches.h"
#include "controller/workloads/job/score.h"
#include "controller/workloads/owner.h"
#include "controller/workloads/workloads.h"
#include "store/codec/protobuf.h"
#include "store/rules/conditions.h"
#include "store/state/index.h"

namespace muster {
namespace {

using namespace std::chrono_literals;
using batchv1::Job;

Duration BackOffAfter(int64_t failures) { return Doubled(10s, failures - 1, 10min); }

// Returns whether that changed anything.
bool SetJobCondition(Job& job, const Condition& wanted, WallTime now) {
  auto& conditions = *job.mutable_status()->mutable_conditions();
  if (!SetCondition(&conditions, wanted, now)) return false;
  SetTime(std::ranges::find(conditions, wanted.type, &batchv1::JobCondition::type)
              ->mutable_last_probe_time(),
          now);
  return true;
}

void NoteSuspension(Job& job, WallTime now, Plan& plan) {
  if (job.spec().suspend()) {
    if (SetJobCondition(job, {"Suspended", "True", "JobSuspended", "Job suspended"}, now))
      plan.remarks.push_back({false, "Suspended", "Job suspended"});
    return;
  }
  const bool resumes = IsTrue(job.status().conditions(), "Suspended");
  if (resumes || !job.status().has_start_time())
    SetTime(job.mutable_status()->mutable_start_time(), now);
  if (!resumes) return;
  SetJobCondition(job, {"Suspended", "False", "JobResumed", "Job resumed"}, now);
  plan.remarks.push_back({false, "Resumed", "Job resumed"});
}

void CountLiving(Job& job, const std::vector<Attempt>& attempts) {
  const auto count = [&](auto holds) {
    return static_cast<int32_t>(std::ranges::count_if(attempts, holds));
  };
  batchv1::JobStatus& status = *job.mutable_status();
  status.set_active(count(&Attempt::is_active));
  status.set_ready(count([](const Attempt& each) { return each.is_active() && each.is_ready(); }));
  status.set_terminating(
      count([](const Attempt& each) { return each.is_terminating && !each.has_ended(); }));
}

// The pod will not count, so it loses its finalizer first.
void Dismiss(const Replica& pod, Plan& plan) {
  plan.writes.push_back(RemoveFinalizer(*pod.object, kTrackingFinalizer));
  plan.writes.push_back(DeleteRequest(*pod.object));
}

// A Job first shows its verdict, and ends once its last pod has stopped and been counted.
void Conclude(Score& score, const Verdict& verdict, WallTime now, Plan& plan) {
  Job& job = score.job;
  const auto& [is_success, reason, message] = verdict;
  SetJobCondition(
      job, {is_success ? "SuccessCriteriaMet" : "FailureTarget", "True", reason, message}, now);
  for (const auto& [index, attempt] : score.unreplaced) {
    if (attempt->result != Attempt::Result::kIgnored) score.NoteFailure(*attempt);
    score.counted.push_back(attempt);
  }
  for (const Attempt& attempt : score.attempts) {
    if (attempt.result != Attempt::Result::kOpen || attempt.has_ended()) continue;
    if (attempt.is_tracked && !is_success) score.NoteFailure(attempt);
    if (attempt.is_active()) {
      Dismiss(attempt, plan);
    } else if (attempt.is_tracked) {
      score.counted.push_back(&attempt);
    }
  }
  if (job.status().active() > 0 || job.status().terminating() > 0 || !score.counted.empty()) return;
  SetJobCondition(job, {is_success ? "Complete" : "Failed", "True", reason, message}, now);
  if (is_success) SetTime(job.mutable_status()->mutable_completion_time(), now);
  plan.remarks.push_back(is_success ? Remark{false, "Completed", "Job completed"}
                                    : Remark{true, reason, message});
}

// Keeps one pod for each open index, and no more than are wanted. Returns those that stay.
std::vector<Replica> DismissSurplus(const Score& score, int64_t wanted, Plan& plan) {
  std::vector<Replica> staying;
  absl::flat_hash_set<int64_t> taken;
  for (const Attempt& attempt : score.attempts) {
    if (!attempt.is_active()) continue;
    const bool is_needed =
        !IsIndexed(score.job.spec()) ||
        (attempt.index && !score.IsSettled(*attempt.index) && taken.insert(*attempt.index).second);
    is_needed ? staying.push_back(attempt) : Dismiss(attempt, plan);  // NOLINT(*-slicing)
  }
  if (const int64_t surplus = std::ssize(staying) - wanted; surplus > 0) {
    SortForDeletion(staying);
    for (int64_t i = 0; i < surplus; ++i) Dismiss(staying[i], plan);
    staying.erase(staying.begin(), staying.begin() + surplus);
  }
  return staying;
}

int64_t WantedActive(const Score& score) {
  const batchv1::JobSpec& spec = score.job.spec();
  if (spec.suspend()) return 0;
  // Without `completions` the pods share a queue, and one that succeeds has found it empty.
  const int64_t open = spec.has_completions() ? spec.completions() - score.successes
                       : score.successes > 0  ? score.job.status().active()
                                              : spec.parallelism();
  return std::clamp<int64_t>(open, 0, spec.parallelism());
}

class Jobs final : public Owner {
 public:
  explicit Jobs(std::string_view name)
      : Owner(name, "job-controller", ResourceOf<Job>(), {kPods}) {}

 private:
  struct Timers {
    Stopwatches watches;  // Of the Job's start, and of each unreplaced pod by its uid.
    int64_t failures_in_a_row = 0;
    Uptime last_failure{};
  };

  Selector SelectorOf(const Object& workload) const override {
    return Selector(Parse<Job>(workload.bytes).spec().selector());
  }

  void Forget(const std::string& key) override { timers_.erase(key); }

  Plan Reconcile(const Object& object, const State& state, Moment now) override {
    auto job = Parse<Job>(object.Versioned());
    if (EndOf(job.status()) != nullptr || object.metadata().is_terminating() ||
        !IsOneOf(job.spec().managed_by(), {"", "kubernetes.io/job-controller"})) {
      Forget(object.key);
      return {};
    }
    Plan plan;
    const std::vector<ObjectPtr> pods = Claim(object, kPods, state, plan);
    if (!plan.writes.empty()) return plan;
    std::vector<Attempt> attempts;
    attempts.reserve(pods.size());
    for (const ObjectPtr& pod : pods) attempts.emplace_back(*pod, job.spec());

    const batchv1::JobStatus before = job.status();
    Timers& timers = timers_[object.key];
    NoteSuspension(job, now.wall, plan);
    CountLiving(job, attempts);
    Score score(job, attempts);
    if (const auto verdict = score.Judge(IsOverdue(job, timers, now, plan))) {
      Conclude(score, *verdict, now.wall, plan);
    } else {
      Staff(object, score, timers, now, plan);
    }
    for (const Attempt* attempt : score.counted)
      plan.writes.push_back(RemoveFinalizer(*attempt->object, kTrackingFinalizer));
    if (!Equivalent(before, job.status())) plan.writes.push_front(UpdateRequest(job, "status"));
    return plan;
  }

  static bool IsOverdue(const Job& job, Timers& timers, Moment now, Plan& plan) {
    if (job.spec().suspend()) {
      timers.watches.Forget("start");
      return false;
    }
    const Duration age = timers.watches.Since("start", TimeOf(job.status().start_time()), now);
    if (!job.spec().has_active_deadline_seconds()) return false;
    const Duration left = SaturatedSeconds(job.spec().active_deadline_seconds()) - age;
    if (left > 0s) plan.AgainAfter(left);
    return left <= 0s;
  }

  static void Staff(const Object& object, const Score& score, Timers& timers, Moment now,
                    Plan& plan) {
    const batchv1::JobSpec& spec = score.job.spec();
    const int64_t wanted = WantedActive(score);
    const std::vector<Replica> staying = DismissSurplus(score, wanted, plan);
    // The back-off follows from the results that are being counted, so those come first.
    if (!plan.writes.empty() || !score.counted.empty()) return;
    const bool awaits_ends = spec.pod_replacement_policy() == "Failed";
    int64_t missing = std::min(
        wanted - std::ssize(staying) - (awaits_ends ? score.job.status().terminating() : 0),
        RoomBeside(staying));
    if (missing <= 0) return;
    if (timers.failures_in_a_row > 0 && !spec.has_backoff_limit_per_index()) {
      const Duration left =
          timers.last_failure + BackOffAfter(timers.failures_in_a_row) - now.uptime;
      if (left > 0s) return plan.AgainAfter(left);
    }
    if (!IsIndexed(spec)) {
      plan.writes.insert(plan.writes.end(), missing, CreateRequest(NewAttempt(object, spec)));
      return;
    }

    IndexSet taken = score.completed;
    for (const Attempt& attempt : score.attempts) {
      if (attempt.index && !attempt.has_ended() && (awaits_ends || !attempt.is_terminating))
        taken.Insert(*attempt.index);
    }
    for (int64_t index = taken.FirstMissing(0); index < spec.completions() && missing > 0;
         index = taken.FirstMissing(index + 1)) {
      if (score.failed.Contains(index)) continue;
      const std::optional<IndexFailures> earlier = AwaitRetry(score, index, timers, now, plan);
      if (!earlier) continue;
      plan.writes.push_back(CreateRequest(NewAttempt(object, spec, index, *earlier)));
      --missing;
    }
  }

  // Returns the counts for the index's next pod, or nothing while it backs off.
  static std::optional<IndexFailures> AwaitRetry(const Score& score, int64_t index, Timers& timers,
                                                 Moment now, Plan& plan) {
    const auto last = score.unreplaced.find(index);
    if (last == score.unreplaced.end()) return IndexFailures();
    IndexFailures failures = last->second->earlier;
    ++(last->second->result == Attempt::Result::kIgnored ? failures.ignored : failures.counted);
    const Duration left = BackOffAfter(failures.counted + failures.ignored) -
                          timers.watches.Since(last->second->uid(), {}, now);
    if (left <= 0s) return failures;
    plan.AgainAfter(left);
    return std::nullopt;
  }

  void Written(const std::string& key, const Request& request,
               const absl::StatusOr<Outcome>& outcome, Cluster& cluster) override {
    Owner::Written(key, request, outcome, cluster);
    if (!outcome.ok() || request.verb != Verb::kUpdate || !outcome->object->Is(kPods)) return;
    // A pod loses its finalizer once, which makes that the moment to count it.
    const Replica released(*outcome->object);
    Timers& timers = timers_[key];
    timers.watches.Forget(outcome->object->metadata().uid());
    if (released.phase == "Succeeded") {
      timers.failures_in_a_row = 0;
    } else if (!released.is_active()) {
      ++timers.failures_in_a_row;
      timers.last_failure = cluster.now().uptime;
    }
  }

  StringMap<Timers> timers_;
};

}  // namespace

std::unique_ptr<Controller> MakeJobController(std::string_view name) {
  return std::make_unique<Jobs>(name);
}

}  // namespace muster
