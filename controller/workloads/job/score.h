#pragma once

#include "controller/workloads/job/attempt.h"
#include "store/value/index_set.h"

namespace muster {

// Why a Job is to end.
struct Verdict {
  bool is_success = false;
  std::string reason;
  std::string message;
};

// Counts each of a Job's pods exactly once, whenever the server may stop. A pod's uid is first
// noted in the status, then the pod loses its finalizer, and then the note becomes a count.
struct Score {
  // Brings the counts in the Job's status up to date.
  Score(batchv1::Job& scored, const std::vector<Attempt>& all);

  bool IsSettled(int64_t index) const {
    return completed.Contains(index) || failed.Contains(index);
  }

  // Nothing while the Job is to go on.
  std::optional<Verdict> Judge(bool is_overdue) const;

  // Notes a pod that the Job's failure cuts short.
  void NoteFailure(const Attempt& attempt);

  batchv1::Job& job;
  const std::vector<Attempt>& attempts;
  int64_t successes = 0;  // These two include what is only noted.
  int64_t failures = 0;
  IndexSet completed;
  IndexSet failed;
  std::vector<const Attempt*> counted;  // They may lose their finalizer once the status is written.
  // By index, its last failure, which stays until its successor has taken over its counts.
  absl::btree_map<int64_t, const Attempt*> unreplaced;

 private:
  void SettleIndexes();
  void FindUnreplaced();
  void NoteResults();
  std::optional<Verdict> JudgeFailure(bool is_overdue) const;
  std::optional<Verdict> JudgeSuccess() const;

  StringSet noted_;
};

}  // namespace muster
