#include "controller/workloads/job/score.h"

#include "store/rules/conditions.h"

namespace muster {
namespace {

using enum Attempt::Result;

IndexSet ReadIndexes(std::string_view text, int64_t completions) {
  IndexSet indexes = IndexSet::Parse(text).value_or(IndexSet());
  indexes.Truncate(completions);
  return indexes;
}

bool IsMet(const batchv1::SuccessPolicyRule& rule, const IndexSet& completed, int64_t completions) {
  if (!rule.has_succeeded_indexes()) return completed.size() >= rule.succeeded_count();
  const IndexSet named = ReadIndexes(rule.succeeded_indexes(), completions);
  return named.size() > 0 &&
         completed.CountShared(named) >=
             (rule.has_succeeded_count() ? rule.succeeded_count() : named.size());
}

}  // namespace

Score::Score(batchv1::Job& scored, const std::vector<Attempt>& all) : job(scored), attempts(all) {
  ViewSet tracked;
  for (const Attempt& attempt : attempts) {
    if (attempt.is_tracked) tracked.insert(attempt.object->metadata().uid());
  }
  // Returns how many notes have become counts.
  const auto clear = [&](Repeated<std::string>* uids) {
    const int before = uids->size();
    EraseIf(uids, [&](const std::string& uid) { return !tracked.contains(uid); });
    noted_.insert(uids->begin(), uids->end());
    return before - uids->size();
  };
  batchv1::JobStatus& status = *job.mutable_status();
  auto& notes = *status.mutable_uncounted_terminated_pods();
  status.set_succeeded(status.succeeded() + clear(notes.mutable_succeeded()));
  status.set_failed(status.failed() + clear(notes.mutable_failed()));

  if (IsIndexed(job.spec())) SettleIndexes();
  if (job.spec().has_backoff_limit_per_index()) FindUnreplaced();
  NoteResults();
  successes = int64_t{status.succeeded()} + notes.succeeded_size();
  failures = int64_t{status.failed()} + notes.failed_size() + std::ssize(unreplaced);
}

void Score::SettleIndexes() {
  const batchv1::JobSpec& spec = job.spec();
  batchv1::JobStatus& status = *job.mutable_status();
  completed = ReadIndexes(status.completed_indexes(), spec.completions());
  failed = ReadIndexes(status.failed_indexes(), spec.completions());
  for (const Attempt& attempt : attempts) {
    if (!attempt.is_tracked || !attempt.index || IsSettled(*attempt.index)) continue;
    if (attempt.result == kSucceeded) completed.Insert(*attempt.index);
    if (attempt.result == kFailsIndex ||
        (attempt.result == kFailed && spec.has_backoff_limit_per_index() &&
         attempt.earlier.counted >= spec.backoff_limit_per_index()))
      failed.Insert(*attempt.index);
  }
  status.set_completed_indexes(completed.ToString());
  status.set_succeeded(static_cast<int32_t>(completed.size()));
  if (spec.has_backoff_limit_per_index()) status.set_failed_indexes(failed.ToString());
}

void Score::FindUnreplaced() {
  const auto turn = [](const Attempt& each) { return each.earlier.counted + each.earlier.ignored; };
  for (const Attempt& attempt : attempts) {
    if (!attempt.is_tracked || !attempt.index || IsSettled(*attempt.index)) continue;
    const Attempt*& last = unreplaced[*attempt.index];
    if (last == nullptr || turn(attempt) > turn(*last)) last = &attempt;
  }
  absl::erase_if(unreplaced, [](const auto& each) { return !each.second->has_failed(); });
}

void Score::NoteResults() {
  // The status must stay small.
  constexpr size_t kMostAtOnce = 500;
  auto& notes = *job.mutable_status()->mutable_uncounted_terminated_pods();
  for (const Attempt& attempt : attempts) {
    if (counted.size() == kMostAtOnce) return;
    if (!attempt.is_tracked || attempt.result == kOpen) continue;
    if (const auto last = unreplaced.find(attempt.index.value_or(-1));
        last != unreplaced.end() && last->second == &attempt)
      continue;
    if (attempt.has_failed() && attempt.result != kIgnored) {
      NoteFailure(attempt);
    } else if (attempt.result == kSucceeded && !IsIndexed(job.spec()) &&
               noted_.insert(attempt.uid()).second) {
      notes.add_succeeded(attempt.uid());
    }
    counted.push_back(&attempt);
  }
}

void Score::NoteFailure(const Attempt& attempt) {
  if ((attempt.index || !IsIndexed(job.spec())) && noted_.insert(attempt.uid()).second)
    job.mutable_status()->mutable_uncounted_terminated_pods()->add_failed(attempt.uid());
}

std::optional<Verdict> Score::Judge(bool is_overdue) const {
  for (const std::string_view type : {"SuccessCriteriaMet", "FailureTarget"}) {
    const auto* reached = FindCondition(job.status().conditions(), type);
    if (reached != nullptr && reached->status() == "True")
      return Verdict{type != "FailureTarget", reached->reason(), reached->message()};
  }
  std::optional<Verdict> failure = JudgeFailure(is_overdue);
  return failure ? std::move(failure) : JudgeSuccess();
}

std::optional<Verdict> Score::JudgeFailure(bool is_overdue) const {
  const batchv1::JobSpec& spec = job.spec();
  int64_t restarts = 0;
  for (const Attempt& attempt : attempts) {
    if (attempt.result == kFailsJob) return Verdict{false, "PodFailurePolicy", attempt.why};
    if (!attempt.has_ended()) restarts += attempt.restarts;
  }
  if (failures > spec.backoff_limit() || (spec.template_().spec().restart_policy() == "OnFailure" &&
                                          restarts >= std::max(spec.backoff_limit(), 1)))
    return Verdict{false, "BackoffLimitExceeded", "Job has reached the specified backoff limit"};
  if (is_overdue)
    return Verdict{false, "DeadlineExceeded", "Job was active longer than specified deadline"};
  if (spec.has_max_failed_indexes() && failed.size() > spec.max_failed_indexes()) {
    return Verdict{false, "MaxFailedIndexesExceeded",
                   "Job has exceeded the specified maximal number of failed indexes"};
  }
  if (failed.size() > 0 && failed.size() + completed.size() >= spec.completions())
    return Verdict{false, "FailedIndexes", "Job has failed indexes"};
  return std::nullopt;
}

std::optional<Verdict> Score::JudgeSuccess() const {
  const batchv1::JobSpec& spec = job.spec();
  const auto& rules = spec.success_policy().rules();
  for (int i = 0; i < rules.size(); ++i) {
    if (IsMet(rules[i], completed, spec.completions()))
      return Verdict{true, "SuccessPolicy", fmt::format("Matched rules at index {}", i)};
  }
  if (successes < (spec.has_completions() ? spec.completions() : 1) ||
      std::ranges::any_of(attempts, &Attempt::is_active))
    return std::nullopt;
  return Verdict{true, "CompletionsReached", "Reached expected number of succeeded pods"};
}

}  // namespace muster
