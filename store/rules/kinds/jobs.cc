// Jobs and CronJobs.
#include "store/base/text.h"
#include "store/rules/conditions.h"
#include "store/rules/kinds.h"
#include "store/rules/kinds/workload.h"
#include "store/rules/kinds/workload_rules.h"
#include "store/schema/proto/batch_v1.pb.h"
#include "store/value/cron.h"
#include "store/value/domain_path.h"
#include "store/value/index_set.h"

namespace muster {
namespace {

using batchv1::CronJob;
using batchv1::Job;
using batchv1::JobSpec;

constexpr std::string_view kUidLabel = "batch.kubernetes.io/controller-uid";
constexpr int kMostIndexes = 100'000;
constexpr int kMostRules = 20;

bool IsIndexed(const JobSpec& spec) { return spec.completion_mode() == "Indexed"; }

// The labels that tie a Job's pods to it, unless its author selects them by hand.
Labels GeneratedLabels(const metav1::ObjectMeta& job) {
  Labels labels;
  Slot(&labels, kUidLabel) = Slot(&labels, "controller-uid") = job.uid();
  Slot(&labels, "batch.kubernetes.io/job-name") = Slot(&labels, "job-name") = job.name();
  return labels;
}

void DefaultJobPods(JobSpec& spec) {
  DefaultPodSpec(*spec.mutable_template_()->mutable_spec());
  if (!spec.has_pod_failure_policy()) return;
  for (auto& rule : *spec.mutable_pod_failure_policy()->mutable_rules()) {
    for (auto& pattern : *rule.mutable_on_pod_conditions()) Fill(pattern.mutable_status(), "True");
  }
}

// Returns how many indexes a list such as "1,3-5" names, or nothing if it is out of order or range.
std::optional<int64_t> CountIndexes(std::string_view list, int64_t completions) {
  const std::optional<IndexSet> indexes = IndexSet::Parse(list);
  return indexes && indexes->end() <= completions ? std::optional(indexes->size()) : std::nullopt;
}

void ValidateExitCodes(const batchv1::PodFailurePolicyOnExitCodesRequirement& codes,
                       const ViewSet& containers, const Path& at) {
  at["operator"].PresentAndOneOf(codes.operator_(), {"In", "NotIn"});
  if (codes.has_container_name() && !containers.contains(codes.container_name()))
    at["containerName"].Invalid(codes.container_name(), "must name a container of the template");
  if (codes.values().empty()) at["values"].Invalid("at least one value is required");
  at["values"].FewEnough(codes.values_size(), 255);
  if (!std::ranges::is_sorted(codes.values())) at["values"].Invalid("must be ordered");
  StringSet seen;
  at["values"].Each(codes.values(), [&](int32_t code, const Path& here) {
    if (code == 0 && codes.operator_() == "In")
      here.Invalid(code, "must not be 0 for the In operator");
    here.Unique(seen, std::to_string(code));
  });
}

void ValidateFailurePolicy(const JobSpec& spec, const Path& at) {
  ViewSet containers;
  ForEachContainer(spec.template_().spec(),
                   [&](const auto& each) { containers.insert(each.name()); });
  const auto& rules = spec.pod_failure_policy().rules();
  at.FewEnough(rules.size(), kMostRules);
  at.Each(rules, [&](const batchv1::PodFailurePolicyRule& rule, const Path& here) {
    here["action"].PresentAndOneOf(rule.action(), {"Count", "FailIndex", "FailJob", "Ignore"});
    if (rule.action() == "FailIndex" && !spec.has_backoff_limit_per_index())
      here["action"].Invalid(rule.action(), "requires the backoffLimitPerIndex to be set");
    if (rule.has_on_exit_codes())
      ValidateExitCodes(rule.on_exit_codes(), containers, here["onExitCodes"]);
    if (rule.has_on_exit_codes() != rule.on_pod_conditions().empty())
      here.Invalid("exactly one of onExitCodes and onPodConditions is required");
    here["onPodConditions"].FewEnough(rule.on_pod_conditions_size(), kMostRules);
    here["onPodConditions"].Each(
        rule.on_pod_conditions(), [](const auto& pattern, const Path& item) {
          item["type"].Matches(CheckQualifiedName, pattern.type());
          item["status"].OneOf(pattern.status(), {"False", "True", "Unknown"});
        });
  });
}

void ValidateSuccessPolicy(const JobSpec& spec, const Path& at) {
  if (!IsIndexed(spec)) return at.Invalid("requires indexed completion mode");
  const auto& rules = spec.success_policy().rules();
  if (rules.empty()) at["rules"].Required();
  at["rules"].FewEnough(rules.size(), kMostRules);
  at["rules"].Each(rules, [&](const batchv1::SuccessPolicyRule& rule, const Path& here) {
    if (!rule.has_succeeded_indexes() && !rule.has_succeeded_count())
      here.Required("at least one of succeededCount or succeededIndexes must be specified");
    std::optional<int64_t> most = spec.completions();
    if (rule.has_succeeded_indexes()) most = CountIndexes(rule.succeeded_indexes(), *most);
    if (!most)
      here["succeededIndexes"].Invalid(rule.succeeded_indexes(),
                                       "must be ascending indexes below `completions`");
    here["succeededCount"].Between(rule.succeeded_count(), 0, most.value_or(0));
  });
}

void ValidateIndexing(const JobSpec& spec, const Path& at) {
  if (spec.has_completion_mode())
    at["completionMode"].OneOf(spec.completion_mode(), {"NonIndexed", "Indexed"});
  if (spec.has_max_failed_indexes() && !spec.has_backoff_limit_per_index())
    at["backoffLimitPerIndex"].Required("when maxFailedIndexes is specified");
  if (!IsIndexed(spec)) {
    if (spec.has_backoff_limit_per_index())
      at["backoffLimitPerIndex"].Invalid("requires indexed completion mode");
    if (spec.has_max_failed_indexes())
      at["maxFailedIndexes"].Invalid("requires indexed completion mode");
    return;
  }
  if (!spec.has_completions()) at["completions"].Required("when completion mode is Indexed");
  at["parallelism"].Between(spec.parallelism(), 0, kMostIndexes);
  at["backoffLimitPerIndex"].AtLeast(spec.backoff_limit_per_index(), 0);
  at["maxFailedIndexes"].Between(spec.max_failed_indexes(), 0,
                                 std::clamp(spec.completions(), 0, kMostIndexes));
  if (spec.completions() > kMostIndexes && spec.has_backoff_limit_per_index() &&
      !spec.has_max_failed_indexes())
    at["maxFailedIndexes"].Required("must be specified when completions is above 100000");
}

// All that a Job and the template of one share.
void ValidateJobSpec(const JobSpec& spec, const Context& context, const Path& at) {
  at["parallelism"].AtLeast(spec.parallelism(), 0);
  at["completions"].AtLeast(spec.completions(), 0);
  at["activeDeadlineSeconds"].AtLeast(spec.active_deadline_seconds(), 0);
  at["backoffLimit"].AtLeast(spec.backoff_limit(), 0);
  at["ttlSecondsAfterFinished"].AtLeast(spec.ttl_seconds_after_finished(), 0);
  if (spec.has_managed_by()) at["managedBy"].PresentAndMatches(CheckDomainPath, spec.managed_by());
  if (spec.managed_by().size() > 63) at["managedBy"].TooLong(63);
  ValidateIndexing(spec, at);
  ValidateFailurePolicy(spec, at["podFailurePolicy.rules"]);
  if (spec.has_success_policy()) ValidateSuccessPolicy(spec, at["successPolicy"]);
  if (spec.has_pod_replacement_policy()) {
    const std::string& policy = spec.pod_replacement_policy();
    spec.has_pod_failure_policy()
        ? at["podReplacementPolicy"].OneOf(policy, {"Failed"})
        : at["podReplacementPolicy"].OneOf(policy, {"Failed", "TerminatingOrFailed"});
  }
  ValidatePodTemplate(spec.template_(), context.options(), at["template"]);
  const std::string& restart = spec.template_().spec().restart_policy();
  const Path restart_at = at["template.spec.restartPolicy"];
  if (restart == "Always") {  // The default, which the author may never have written.
    restart_at.Required(R"(valid values: "OnFailure", "Never")");
  } else if (restart_at.OneOf(restart, {"OnFailure", "Never"}) && restart != "Never" &&
             spec.has_pod_failure_policy()) {
    restart_at.Invalid(restart, "only \"Never\" is supported when podFailurePolicy is specified");
  }
}

void ValidateGeneratedSelector(const Job& job, const Path& at) {
  const Labels generated = GeneratedLabels(job.metadata());
  const Path labels_at = at["template.metadata.labels"];
  for (const util::StringEntry& label : generated) {
    const std::string_view value = LabelOf(job.spec().template_().metadata().labels(), label.key());
    if (value != label.value())
      labels_at.Key(label.key()).Invalid(value, Concat("must be '", label.value(), "'"));
  }
  if (!Selector(job.spec().selector()).Matches(generated))
    at["selector"].Invalid("`selector` not auto-generated");
}

// What a queue may not change even while it holds a Job back.
corev1::PodTemplateSpec WithoutPlacement(corev1::PodTemplateSpec pod) {
  pod.mutable_metadata()->clear_labels();
  pod.mutable_metadata()->clear_annotations();
  pod.mutable_spec()->mutable_affinity()->clear_node_affinity();
  pod.mutable_spec()->clear_node_selector();
  pod.mutable_spec()->clear_tolerations();
  pod.mutable_spec()->clear_scheduling_gates();
  return pod;
}

void ValidateJobChange(const JobSpec& spec, const Job& old_job, const Path& at) {
  const JobSpec& old = old_job.spec();
  const bool is_held_back = old.suspend() && !old_job.status().has_start_time();
  at["template"].Immutable(is_held_back ? Equivalent(WithoutPlacement(spec.template_()),
                                                     WithoutPlacement(old.template_()))
                                        : Equivalent(spec.template_(), old.template_()));
  const bool is_resized = IsIndexed(spec) && spec.completions() == spec.parallelism();
  at["completions"].Immutable(is_resized || (spec.has_completions() == old.has_completions() &&
                                             spec.completions() == old.completions()));
  at["selector"].Immutable(Equivalent(spec.selector(), old.selector()));
  at["completionMode"].Immutable(spec.completion_mode() == old.completion_mode());
  at["podFailurePolicy"].Immutable(Equivalent(spec.pod_failure_policy(), old.pod_failure_policy()));
  at["successPolicy"].Immutable(Equivalent(spec.success_policy(), old.success_policy()));
  at["managedBy"].Immutable(spec.managed_by() == old.managed_by());
  at["backoffLimitPerIndex"].Immutable(
      spec.has_backoff_limit_per_index() == old.has_backoff_limit_per_index() &&
      spec.backoff_limit_per_index() == old.backoff_limit_per_index());
}

// A Job first meets its criteria for success or failure, then ends, and never goes back.
void ValidateOutcome(const batchv1::JobStatus& status, const batchv1::JobStatus& old,
                     const Path& at) {
  const auto is = [&](std::string_view type) { return IsTrue(status.conditions(), type); };
  for (const std::string_view type :
       {"Complete", "Failed", "FailureTarget", "SuccessCriteriaMet"}) {
    if (IsTrue(old.conditions(), type) && !is(type))
      at["conditions"].Invalid(Concat("cannot disable the terminal ", type, "=True condition"));
  }
  if ((is("Complete") || is("SuccessCriteriaMet")) && (is("Failed") || is("FailureTarget")))
    at["conditions"].Invalid("a job cannot both succeed and fail");
  if (is("Complete") && !is("SuccessCriteriaMet"))
    at["conditions"].Invalid("Complete=True needs the SuccessCriteriaMet=True condition");
  if (is("Failed") && !is("FailureTarget"))
    at["conditions"].Invalid("Failed=True needs the FailureTarget=True condition");
  if (is("Complete") && !status.has_completion_time())
    at["completionTime"].Required("for a complete job");
  if (!is("Complete") && status.has_completion_time())
    at["completionTime"].Invalid("cannot be set without the Complete=True condition");
  if (old.has_completion_time())
    at["completionTime"].Immutable(Equivalent(status.completion_time(), old.completion_time()));
  if (!is("Complete") && !is("Failed")) return;
  if (status.active() > 0) at["active"].Invalid(status.active(), "must be 0 for a finished job");
  if (status.terminating() > 0)
    at["terminating"].Invalid(status.terminating(), "must be 0 for a finished job");
  if (status.uncounted_terminated_pods().ByteSizeLong() > 0)
    at["uncountedTerminatedPods"].Invalid("must be empty for a finished job");
}

void ValidateJobStatus(const Job& job, const batchv1::JobStatus& old, const Path& at) {
  const batchv1::JobStatus& status = job.status();
  const JobSpec& spec = job.spec();
  at["active"].AtLeast(status.active(), 0);
  at["terminating"].AtLeast(status.terminating(), 0);
  at["ready"].Between(status.ready(), 0, std::max(status.active(), 0));
  at["failed"].AtLeast(status.failed(), old.failed());
  // An indexed Job that shrinks forgets the successes beyond its new end.
  const bool may_shrink = IsIndexed(spec) && spec.completions() == spec.parallelism();
  at["succeeded"].AtLeast(status.succeeded(), may_shrink ? 0 : old.succeeded());
  const auto check = [&](std::string_view field, const std::string& list,
                         const std::string& before) {
    if (list != before && !CountIndexes(list, IsIndexed(spec) ? spec.completions() : 0))
      at[field].Invalid(list, "must be ascending indexes of an indexed job");
  };
  check("completedIndexes", status.completed_indexes(), old.completed_indexes());
  check("failedIndexes", status.failed_indexes(), old.failed_indexes());
  ValidateOutcome(status, old, at);
}

class ForJobs final : public WorkloadRules<Job> {
 public:
  ForJobs() : WorkloadRules({.has_generation = true, .orphans_by_default = true}) {}

 private:
  void Default(Job& job) const override {
    JobSpec& spec = *job.mutable_spec();
    DefaultJobPods(spec);
    if (!spec.has_completions() && !spec.has_parallelism()) spec.set_completions(1);
    if (!spec.has_parallelism()) spec.set_parallelism(1);
    if (!spec.has_backoff_limit())
      spec.set_backoff_limit(
          spec.has_backoff_limit_per_index() ? std::numeric_limits<int32_t>::max() : 6);
    if (!spec.has_completion_mode()) spec.set_completion_mode("NonIndexed");
    if (!spec.has_pod_replacement_policy())
      spec.set_pod_replacement_policy(spec.has_pod_failure_policy() ? "Failed"
                                                                    : "TerminatingOrFailed");
    spec.set_suspend(spec.suspend());
    spec.set_manual_selector(spec.manual_selector());
  }

  absl::Status Admit(Job& job, const Job* old, Context& /*context*/) const override {
    JobSpec& spec = *job.mutable_spec();
    Labels* labels = spec.mutable_template_()->mutable_metadata()->mutable_labels();
    if (old == nullptr && !spec.manual_selector()) {
      for (const util::StringEntry& label : GeneratedLabels(job.metadata()))
        Fill(&Slot(labels, label.key()), label.value());
      Fill(&Slot(spec.mutable_selector()->mutable_match_labels(), kUidLabel), job.metadata().uid());
    }
    // A name that is too long for a label is refused at the template, and need not be twice.
    if (job.metadata().labels().empty() && CheckLabelValue(LabelOf(*labels, "job-name")).empty())
      *job.mutable_metadata()->mutable_labels() = *labels;
    return absl::OkStatus();
  }

  void Validate(const Job& job, const Job* old, const Context& context,
                const Path& root) const override {
    if (context.subresource() == "status")
      return ValidateJobStatus(job, old->status(), root["status"]);
    const JobSpec& spec = job.spec();
    const Path at = root["spec"];
    ValidateJobSpec(spec, context, at);
    if (!spec.has_selector()) at["selector"].Required();
    ValidateSelection(spec, at);
    if (old != nullptr) return ValidateJobChange(spec, *old, at);
    if (!spec.manual_selector()) ValidateGeneratedSelector(job, at);
    const std::string& name = job.metadata().name();
    if (IsIndexed(spec) && spec.completions() > 0 &&
        !CheckDnsLabel(fmt::format("{}-{}", name, spec.completions() - 1)).empty())
      root["metadata.name"].Invalid(name,
                                    "must make a DNS label with each index, as its pods' hostname");
  }
};

class ForCronJobs final : public WorkloadRules<CronJob> {
 public:
  ForCronJobs() : WorkloadRules({.has_generation = true}) {}

 private:
  void Default(CronJob& object) const override {
    auto& spec = *object.mutable_spec();
    DefaultJobPods(*spec.mutable_job_template()->mutable_spec());
    Fill(spec.mutable_concurrency_policy(), "Allow");
    spec.set_suspend(spec.suspend());
    if (!spec.has_successful_jobs_history_limit()) spec.set_successful_jobs_history_limit(3);
    if (!spec.has_failed_jobs_history_limit()) spec.set_failed_jobs_history_limit(1);
  }

  void Validate(const CronJob& object, const CronJob* old, const Context& context,
                const Path& root) const override {
    if (context.subresource() == "status") return;
    if (object.metadata().name().size() > 52)  // The names of its Jobs are 11 longer.
      root["metadata.name"].Invalid(object.metadata().name(), "must be no more than 52 characters");
    const auto& spec = object.spec();
    const Path at = root["spec"];
    ValidateSchedule(spec.schedule(), at["schedule"]);
    // A zone that was accepted stays so, even if the system's database has lost it.
    const bool is_zone_kept = old != nullptr && old->spec().has_time_zone() &&
                              old->spec().time_zone() == spec.time_zone();
    if (spec.has_time_zone() && !is_zone_kept && !IsTimeZone(spec.time_zone()))
      at["timeZone"].Invalid(spec.time_zone(), "unknown time zone");
    at["startingDeadlineSeconds"].AtLeast(spec.starting_deadline_seconds(), 0);
    at["concurrencyPolicy"].OneOf(spec.concurrency_policy(), {"Allow", "Forbid", "Replace"});
    at["successfulJobsHistoryLimit"].AtLeast(spec.successful_jobs_history_limit(), 0);
    at["failedJobsHistoryLimit"].AtLeast(spec.failed_jobs_history_limit(), 0);
    const JobSpec& job = spec.job_template().spec();
    ValidateJobSpec(job, context, at["jobTemplate.spec"]);
    if (job.has_selector())
      at["jobTemplate.spec.selector"].Invalid("`selector` will be auto-generated");
    if (job.manual_selector())
      at["jobTemplate.spec.manualSelector"].NotSupported("true", {"false"});
  }

  static void ValidateSchedule(const std::string& text, const Path& at) {
    if (!at.Present(text)) return;
    if (Has(text, "TZ"))
      return at.Invalid(text, "cannot use TZ or CRON_TZ in schedule, use timeZone field instead");
    if (const auto schedule = CronSchedule::Parse(text); !schedule.ok())
      at.Invalid(text, std::string(schedule.status().message()));
  }
};

}  // namespace

const Rules& JobRules() { return Shared<ForJobs>(); }
const Rules& CronJobRules() { return Shared<ForCronJobs>(); }

}  // namespace muster
