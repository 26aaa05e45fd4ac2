// What is left to do when a Job has ended or gone.
#include "controller/runtime/owning.h"
#include "controller/runtime/stopwatches.h"
#include "controller/workloads/job/attempt.h"
#include "controller/workloads/workloads.h"
#include "store/codec/protobuf.h"
#include "store/state/index.h"
#include "store/state/metadata_fields.h"
#include "store/value/timestamp.h"

namespace muster {
namespace {

using batchv1::Job;

bool IsJob(const Object& object) { return object.Is(ResourceOf<Job>().storage_name); }
bool StillCounts(const Object& job) {
  return !job.metadata().is_terminating() && !HasJobEnded(job);
}

class PodReleaser final : public Reconciler {
 public:
  using Reconciler::Reconciler;

 private:
  void Notice(const Event& event, const State& state) override {
    const Object& object = *event.object;
    if (IsJob(object) && (event.after() == nullptr || !StillCounts(object))) {
      for (const ObjectPtr& pod : state.ListTerm(OwnedBy(object.metadata().uid()))) {
        if (HasFinalizer(*pod, kTrackingFinalizer)) Wake(pod->key);
      }
    } else if (object.Is(kPods) && IsStranded(object, state)) {
      Wake(object.key);
    }
  }

  Plan Reconcile(const Object& pod, const State& state, Moment /*now*/) override {
    return IsStranded(pod, state) ? Plan{.writes = {RemoveFinalizer(pod, kTrackingFinalizer)}}
                                  : Plan();
  }

  static bool IsStranded(const Object& pod, const State& state) {
    if (!HasFinalizer(pod, kTrackingFinalizer)) return false;
    const ControllerView owner(pod);
    // Other controllers may use the finalizer for their own pods.
    if (owner.kind != "Job") return owner.kind.empty();
    const ObjectPtr& job =
        state.Find(KeyOf<Job>(Key::Parse(pod.key).namespace_name, owner.name).ToString());
    return job == nullptr || job->metadata().uid() != owner.uid || !StillCounts(*job);
  }
};

class FinishedJobs final : public Reconciler {
 public:
  using Reconciler::Reconciler;

 private:
  void Notice(const Event& event, const State& /*state*/) override {
    if (!IsJob(*event.object)) return;
    if (event.after() == nullptr) ages_.Forget(event.object->key);
    if (HasJobEnded(*event.object)) Wake(event.object->key);
  }

  Plan Reconcile(const Object& object, const State& /*state*/, Moment now) override {
    const auto job = Parse<Job>(object.bytes);
    const batchv1::JobCondition* end = EndOf(job.status());
    if (end == nullptr || object.metadata().is_terminating()) return {};
    const Duration age = ages_.Since(object.key, TimeOf(end->last_transition_time()), now);
    if (!job.spec().has_ttl_seconds_after_finished()) return {};
    const Duration left = std::chrono::seconds(job.spec().ttl_seconds_after_finished()) - age;
    return left > Duration() ? Plan{.again_after = left}
                             : Plan{.writes = {DeleteRequest(object, Propagation::kForeground)}};
  }

  Stopwatches ages_;
};

}  // namespace

std::unique_ptr<Controller> MakeJobPodReleaser(std::string_view name) {
  return std::make_unique<PodReleaser>(name);
}

std::unique_ptr<Controller> MakeFinishedJobCollector(std::string_view name) {
  return std::make_unique<FinishedJobs>(name);
}

}  // namespace muster
