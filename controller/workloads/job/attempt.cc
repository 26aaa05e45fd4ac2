#include "controller/workloads/job/attempt.h"

#include "store/codec/protobuf.h"
#include "store/rules/conditions.h"
#include "store/rules/pod/pod.h"
#include "store/state/metadata_fields.h"

namespace muster {
namespace {

using corev1::Pod;

constexpr std::string_view kIndexKey = "batch.kubernetes.io/job-completion-index";
constexpr std::string_view kCountedKey = "batch.kubernetes.io/job-index-failure-count";
constexpr std::string_view kIgnoredKey = "batch.kubernetes.io/job-index-ignored-failure-count";

// Returns how the pod meets the rule, or nothing.
std::string Match(const batchv1::PodFailurePolicyRule& rule, const corev1::PodStatus& status,
                  std::string_view pod) {
  for (const auto& pattern : rule.on_pod_conditions()) {
    const auto* condition = FindCondition(status.conditions(), pattern.type());
    if (condition != nullptr && condition->status() == pattern.status())
      return Concat("Pod ", pod, " has condition ", pattern.type());
  }
  if (!rule.has_on_exit_codes()) return "";
  const auto& codes = rule.on_exit_codes();
  for (const auto* containers : {&status.container_statuses(), &status.init_container_statuses()}) {
    for (const corev1::ContainerStatus& container : *containers) {
      const int32_t code = container.state().terminated().exit_code();
      if (code != 0 && IsOneOf(codes.container_name(), {"", container.name()}) &&
          Contains(codes.values(), code) == (codes.operator_() == "In")) {
        return fmt::format("Container {} for pod {} failed with exit code {}", container.name(),
                           pod, code);
      }
    }
  }
  return "";
}

void Judge(Attempt& attempt, const batchv1::PodFailurePolicy& policy) {
  using enum Attempt::Result;
  attempt.result = kFailed;
  if (policy.rules().empty()) return;
  const auto status =
      Parse<corev1::PodStatus>(BytesAt(attempt.object->bytes, {Pod::kStatusFieldNumber}));
  for (int i = 0; i < policy.rules_size(); ++i) {
    const std::string match = Match(policy.rules(i), status, Cut(attempt.object->key, '/').second);
    if (match.empty()) continue;
    const std::string& action = policy.rules(i).action();
    attempt.result = action == "Ignore"      ? kIgnored
                     : action == "FailIndex" ? kFailsIndex
                     : action == "FailJob"   ? kFailsJob
                                             : kFailed;
    attempt.why = fmt::format("{} matching {} rule at index {}", match, action, i);
    return;
  }
}

}  // namespace

Attempt::Attempt(const Object& pod, const batchv1::JobSpec& spec)
    : Replica(pod), is_tracked(HasFinalizer(pod, kTrackingFinalizer)) {
  if (IsIndexed(spec)) {
    const auto number = [&](std::string_view key) {
      return ParseInteger<uint32_t>(AnnotationOf(pod, key));
    };
    index = number(kIndexKey);
    if (index >= spec.completions()) index.reset();
    earlier = {number(kCountedKey).value_or(0), number(kIgnoredKey).value_or(0)};
  }
  if (phase == "Succeeded") {
    result = Result::kSucceeded;
  } else if (is_tracked &&
             (phase == "Failed" || (is_terminating && spec.pod_replacement_policy() != "Failed"))) {
    Judge(*this, spec.pod_failure_policy());
  }
}

const batchv1::JobCondition* EndOf(const batchv1::JobStatus& status) {
  for (const std::string_view type : {"Complete", "Failed"}) {
    if (IsTrue(status.conditions(), type)) return FindCondition(status.conditions(), type);
  }
  return nullptr;
}

bool HasJobEnded(const Object& job) {
  const auto status =
      Parse<batchv1::JobStatus>(BytesAt(job.bytes, {batchv1::Job::kStatusFieldNumber}));
  return EndOf(status) != nullptr;
}

Pod NewAttempt(const Object& job, const batchv1::JobSpec& spec) {
  Pod pod = PodFrom(job, spec.template_());
  if (!Contains(pod.metadata().finalizers(), kTrackingFinalizer))
    pod.mutable_metadata()->add_finalizers(std::string(kTrackingFinalizer));
  return pod;
}

Pod NewAttempt(const Object& job, const batchv1::JobSpec& spec, int64_t index,
               IndexFailures earlier) {
  constexpr size_t kLongestPrefix = 58;
  Pod pod = NewAttempt(job, spec);
  const std::string number = std::to_string(index);
  metav1::ObjectMeta& metadata = *pod.mutable_metadata();
  metadata.set_generate_name(
      Concat(Shortened(job.name(), kLongestPrefix - number.size() - 2), "-", number, "-"));
  Slot(metadata.mutable_labels(), kIndexKey) = number;
  Slot(metadata.mutable_annotations(), kIndexKey) = number;
  if (spec.has_backoff_limit_per_index())
    Slot(metadata.mutable_annotations(), kCountedKey) = std::to_string(earlier.counted);
  if (earlier.ignored > 0)
    Slot(metadata.mutable_annotations(), kIgnoredKey) = std::to_string(earlier.ignored);
  pod.mutable_spec()->set_hostname(Concat(job.name(), "-", number));
  ForEachContainer(pod.mutable_spec(), [](corev1::Container& container) {
    constexpr std::string_view kVariable = "JOB_COMPLETION_INDEX";
    if (FindBy(container.env(), &corev1::EnvVar::name, kVariable) != nullptr) return;
    corev1::EnvVar& variable = *container.add_env();
    variable.set_name(std::string(kVariable));
    variable.mutable_value_from()->mutable_field_ref()->set_field_path(
        Concat("metadata.labels['", kIndexKey, "']"));
  });
  return pod;
}

}  // namespace muster
