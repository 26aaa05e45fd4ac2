#include <absl/time/time.h>

#include "controller/runtime/owning.h"
#include "controller/runtime/stopwatches.h"
#include "controller/workloads/job/attempt.h"
#include "controller/workloads/workloads.h"
#include "store/codec/protobuf.h"
#include "store/state/index.h"
#include "store/state/metadata_fields.h"
#include "store/value/cron.h"
#include "store/value/entries.h"
#include "store/value/timestamp.h"

namespace muster {
namespace {

using namespace std::chrono_literals;
using batchv1::CronJob;
using batchv1::Job;

struct Run {
  const std::string& uid() const { return job.metadata().uid(); }
  std::string_view end() const {
    const batchv1::JobCondition* condition = EndOf(job.status());
    return condition != nullptr ? std::string_view(condition->type()) : "";
  }

  ObjectPtr object;
  Job job;
};

// The Jobs that it controls, in the order of their starts.
std::vector<Run> RunsOf(const Object& cron, const State& state) {
  std::vector<Run> runs;
  const std::string_view uid = cron.metadata().uid();
  for (const ObjectPtr& job : state.ListTerm(
           OwnedBy(uid), ResourceOf<Job>().Prefix(Key::Parse(cron.key).namespace_name))) {
    if (ControllerView(*job).uid == uid) runs.push_back({job, Parse<Job>(job->bytes)});
  }
  std::ranges::stable_sort(runs, {},
                           [](const Run& run) { return TimeOf(run.job.status().start_time()); });
  return runs;
}

void Review(const std::vector<Run>& runs, batchv1::CronJobStatus& status, Plan& plan) {
  EraseIf(status.mutable_active(), [&](const corev1::ObjectReference& active) {
    const auto run = std::ranges::find(runs, active.uid(), &Run::uid);
    if (run != runs.end() && run->end().empty()) return false;
    plan.remarks.push_back(
        run == runs.end()
            ? Remark{false, "MissingJob", "Active job went missing: " + active.name()}
            : Remark{false, "SawCompletedJob",
                     Concat("Saw completed job: ", active.name(), ", condition: ", run->end())});
    return true;
  });
  for (const Run& run : runs) {
    if (run.end() == "Complete" &&
        TimeOf(run.job.status().completion_time()) > TimeOf(status.last_successful_time()))
      *status.mutable_last_successful_time() = run.job.status().completion_time();
  }
}

void Trim(const std::vector<Run>& runs, std::string_view end, int32_t limit, Plan& plan) {
  const auto is_kept = [&](const Run& run) {
    return run.end() == end && !run.object->metadata().is_terminating();
  };
  int64_t excess = std::ranges::count_if(runs, is_kept) - limit;
  for (const Run& run : runs) {
    if (is_kept(run) && excess-- > 0) plan.writes.push_back(DeleteRequest(*run.object));
  }
}

Job NewJob(const Object& object, const CronJob& cron, WallTime due, const absl::TimeZone& zone) {
  const batchv1::JobTemplateSpec& from = cron.spec().job_template();
  Job job;
  metav1::ObjectMeta& metadata = *job.mutable_metadata();
  metadata.set_name(fmt::format("{}-{}", object.name(), due.time_since_epoch() / 1min));
  metadata.set_namespace_(cron.metadata().namespace_());
  *metadata.mutable_labels() = from.metadata().labels();
  *metadata.mutable_annotations() = from.metadata().annotations();
  Slot(metadata.mutable_annotations(), "batch.kubernetes.io/cronjob-scheduled-timestamp") =
      zone == absl::UTCTimeZone()
          ? FormatSeconds(due)
          : absl::FormatTime(absl::RFC3339_sec, absl::FromUnixSeconds(due.time_since_epoch() / 1s),
                             zone);
  *metadata.add_owner_references() = ControlledBy(object);
  *job.mutable_spec() = from.spec();
  return job;
}

void NoteStart(const Object& job, batchv1::CronJobStatus& status) {
  if (HasJobEnded(job) ||
      FindBy(status.active(), &corev1::ObjectReference::uid, job.metadata().uid()) != nullptr)
    return;
  corev1::ObjectReference& active = *status.add_active();
  active.set_api_version("batch/v1");
  active.set_kind("Job");
  active.set_namespace_(std::string(job.metadata().namespace_name()));
  active.set_name(std::string(job.name()));
  active.set_uid(std::string(job.metadata().uid()));
  active.set_resource_version(std::to_string(job.revision));
}

class CronJobs final : public Reconciler {
 public:
  explicit CronJobs(std::string_view name) : Reconciler(name, "cronjob-controller") {}

 private:
  void Notice(const Event& event, const State& /*state*/) override {
    const Object& object = *event.object;
    if (object.Is(ResourceOf<CronJob>().storage_name)) {
      if (event.after() == nullptr)
        spec_revisions_.erase(object.key);
      else if (event.before == nullptr || GenerationOf(*event.before) != GenerationOf(object))
        spec_revisions_[object.key] = object.revision;
      WakeCron(object.key);
    } else if (object.Is(ResourceOf<Job>().storage_name)) {
      if (const ControllerView owner(object); owner.kind == "CronJob")
        WakeCron(KeyOf<CronJob>(Key::Parse(object.key).namespace_name, owner.name).ToString());
    }
  }

  void WakeCron(std::string_view key) {
    if (const auto known = spec_revisions_.find(key); known != spec_revisions_.end())
      Wake(key, known->second);
  }

  Plan Reconcile(const Object& object, const State& state, Moment now) override {
    auto cron = Parse<CronJob>(object.Versioned());
    const batchv1::CronJobStatus before = cron.status();
    const std::vector<Run> runs = RunsOf(object, state);
    Plan plan;
    Review(runs, *cron.mutable_status(), plan);
    if (!cron.spec().suspend() && !object.metadata().is_terminating())
      Schedule(object, cron, runs, state, now.wall, plan);
    Trim(runs, "Complete", cron.spec().successful_jobs_history_limit(), plan);
    Trim(runs, "Failed", cron.spec().failed_jobs_history_limit(), plan);
    if (!Equivalent(before, cron.status())) plan.writes.push_front(UpdateRequest(cron, "status"));
    return plan;
  }

  // Of the times that have been missed, only the last is made up for.
  static void Schedule(const Object& object, CronJob& cron, const std::vector<Run>& runs,
                       const State& state, WallTime now, Plan& plan) {
    const batchv1::CronJobSpec& spec = cron.spec();
    const absl::StatusOr<CronSchedule> schedule = CronSchedule::Parse(spec.schedule());
    absl::TimeZone zone = absl::UTCTimeZone();
    if (!schedule.ok() || (spec.has_time_zone() && !absl::LoadTimeZone(spec.time_zone(), &zone))) {
      return plan.remarks.push_back(
          {true, "InvalidSchedule", "The schedule or its time zone cannot be read"});
    }
    const WallTime last = cron.status().has_last_schedule_time()
                              ? TimeOf(cron.status().last_schedule_time())
                              : CreationOf(object);
    // The clock may be set meanwhile, so no wait is long.
    plan.AgainAfter(schedule->FirstIn(last, now, now + 1min, zone).value_or(now + 1min) - now);
    const std::optional<WallTime> due = schedule->LastIn(last, now, zone);
    if (!due || (spec.has_starting_deadline_seconds() &&
                 now - *due > SaturatedSeconds(spec.starting_deadline_seconds()) + 1s))
      return;

    const Job job = NewJob(object, cron, *due, zone);
    // The status follows the Job, so that a stop between the two writes starts it just once.
    if (const ObjectPtr& started =
            state.Find(KeyOf<Job>(job.metadata().namespace_(), job.metadata().name()).ToString())) {
      if (ControllerView(*started).uid == object.metadata().uid())
        NoteStart(*started, *cron.mutable_status());
      return SetTime(cron.mutable_status()->mutable_last_schedule_time(), *due);
    }
    if (spec.concurrency_policy() == "Forbid" && !cron.status().active().empty()) {
      return plan.remarks.push_back(
          {false, "JobAlreadyActive",
           "Not starting job because prior execution is running and concurrency policy is Forbid"});
    }
    if (spec.concurrency_policy() == "Replace") {
      for (const corev1::ObjectReference& active : cron.status().active())
        plan.writes.push_back(
            DeleteRequest(*std::ranges::find(runs, active.uid(), &Run::uid)->object));
      cron.mutable_status()->clear_active();
    }
    plan.writes.push_back(CreateRequest(job));
  }

  void Written(const std::string& key, const Request& request,
               const absl::StatusOr<Outcome>& outcome, Cluster& cluster) override {
    if (request.verb == Verb::kDelete && outcome.ok()) {
      Tell(key, {false, "SuccessfulDelete", "Deleted job " + request.name}, cluster);
    } else if (request.verb == Verb::kCreate) {
      Tell(key,
           outcome.ok()
               ? Remark{false, "SuccessfulCreate", Concat("Created job ", outcome->object->name())}
               : Remark{true, "FailedCreate",
                        Concat("Error creating job: ", MessageOf(outcome.status()))},
           cluster);
    }
  }

  StringMap<Revision> spec_revisions_;
};

}  // namespace

std::unique_ptr<Controller> MakeCronJobController(std::string_view name) {
  return std::make_unique<CronJobs>(name);
}

}  // namespace muster
