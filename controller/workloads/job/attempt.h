// A Job's pods.
#pragma once

#include "controller/workloads/replica.h"
#include "store/schema/proto/batch_v1.pb.h"

namespace muster {

// It keeps a pod until its Job has counted it.
inline constexpr std::string_view kTrackingFinalizer = "batch.kubernetes.io/job-tracking";

// How often an index has failed before.
struct IndexFailures {
  int64_t counted = 0;
  int64_t ignored = 0;
};

struct Attempt : Replica {
  // What the pod failure policy makes of a failure.
  enum class Result : uint8_t { kOpen, kSucceeded, kFailed, kIgnored, kFailsIndex, kFailsJob };

  Attempt(const Object& pod, const batchv1::JobSpec& spec);

  std::string uid() const { return std::string(object->metadata().uid()); }
  bool has_failed() const { return result != Result::kOpen && result != Result::kSucceeded; }

  bool is_tracked;
  std::optional<int64_t> index;  // Of an indexed Job, if it is in range.
  IndexFailures earlier;
  Result result = Result::kOpen;
  std::string why;  // It fails the Job.
};

inline bool IsIndexed(const batchv1::JobSpec& spec) { return spec.completion_mode() == "Indexed"; }

// Complete or Failed; or nullptr while the Job runs.
const batchv1::JobCondition* EndOf(const batchv1::JobStatus& status);
bool HasJobEnded(const Object& job);

corev1::Pod NewAttempt(const Object& job, const batchv1::JobSpec& spec);
corev1::Pod NewAttempt(const Object& job, const batchv1::JobSpec& spec, int64_t index,
                       IndexFailures earlier);

}  // namespace muster
