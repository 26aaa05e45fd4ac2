#include "controller/replay/what_if/simulation.h"

#include <queue>

#include "controller/replay/settings.h"
#include "controller/scheduler/model/pod_fields.h"
#include "controller/scheduler/policy/policy_file.h"
#include "controller/scheduler/scheduler.h"
#include "store/codec/protobuf.h"
#include "store/engine/core.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/state/index.h"
#include "store/state/settings.h"

namespace muster {
namespace {

using corev1::Pod;
using corev1::PodSpec;
using enum Timeline::Step::Kind;

Controllers OnlyTheScheduler() {
  Controllers controllers;
  controllers.push_back(std::make_unique<Scheduler>(Scheduler::Voice::kSilent));
  return controllers;
}

// A pod that is delayed in the replay still needs these after the log has dropped them.
bool OutlastsDeletion(const Object& object) {
  const std::string_view resource = Key::Parse(object.key).resource;
  return Storage::Reads(resource) || Gangs::Reads(resource);
}

class Simulation {
 public:
  Simulation(const Workload& workload, const Scenario& scenario)
      : workload_(workload),
        scenario_(scenario),
        core_(State(), {}, Random(0), OnlyTheScheduler(), {workload.start, {}}),
        runs_(workload.pods.size()) {
    result_.length = Scaled(workload.length);
    if (scenario.policy) Feed({.object = SchedulerSettings::ObjectFor(*scenario.policy)});
    for (const ObjectPtr& node : scenario.added_nodes) Feed({.object = node});
    for (size_t i = 0; i < workload.changes.size(); ++i)
      agenda_.push({Scaled(workload.changes[i].at), Due::kChange, i});
    for (size_t i = 0; i < workload.pods.size(); ++i)
      agenda_.push({Scaled(workload.pods[i].arrival), Due::kArrival, i});
  }

  Simulated Run() && {
    while (!agenda_.empty() || core_.NextStep() != Controller::kNever) {
      const Uptime next =
          std::min(core_.NextStep(), agenda_.empty() ? Controller::kNever : agenda_.top().at);
      now_ = std::max(now_, next);
      core_.set_now({workload_.start + now_, now_});
      while (!agenda_.empty() && agenda_.top().at <= now_) {
        const Due due = agenda_.top();
        agenda_.pop();
        Handle(due);
      }
      constexpr int kSteps = 1024;
      core_.RunControllers(kSteps);
      for (const Event& event : core_.TakeEvents()) {
        if (event.actor.is_controller && event.object->Is(kPods)) Follow(event);
      }
    }
    return std::move(result_);
  }

 private:
  struct Due {
    // At one moment, room is freed before it is asked for.
    enum Kind : uint8_t { kEnd, kChange, kArrival };

    auto operator<=>(const Due&) const = default;

    Duration at;
    Kind kind;
    size_t index;
  };

  struct PodRun {
    std::string key;  // Empty unless it is in the cluster.
    bool is_bound = false;
    bool was_preempted = false;
    std::optional<Duration> time_left;  // While it waits.
    std::optional<Duration> ends_at;    // While it is bound.
  };

  Duration Scaled(Duration at) const {
    return std::chrono::round<Duration>(std::chrono::duration<double, std::micro>(at) /
                                        scenario_.arrival_scale);
  }

  void Handle(const Due& due) {
    if (due.kind == Due::kChange) return Replay(workload_.changes[due.index].event);
    if (due.kind == Due::kArrival) return Arrive(due.index);
    if (runs_[due.index].ends_at == due.at) End(due.index);
  }

  void Replay(const Event& change) {
    const Object& object = *change.object;
    if ((object.key == kSettingsKey && scenario_.policy) ||
        (object.Is(kNodes) && scenario_.removed_nodes.contains(object.name())) ||
        (OutlastsDeletion(object) && (!change.after() || object.metadata().is_terminating())))
      return;
    Feed(change);
    if (!object.Is(kNodes) || change.after() != nullptr) return;
    for (const ObjectPtr& pod : core_.state().ListTerm(PodsOnNode(object.name())))
      Displace(numbers_.at(pod->key));
  }

  void Feed(const Event& change) {
    if (change.object->key == kSettingsKey)
      policy_ = ParsePolicy(SchedulerSettings::Of(change.object.get()).policy).value_or(Policy());
    if (change.object->Is(kNodes)) result_.timeline.NoteNode(now_, change);
    core_.Inject(change.type, *change.object);
  }

  void Arrive(PodNumber number) {
    const Workload::Pod& pod = workload_.pods[number];
    const bool has_lost_node = scenario_.removed_nodes.contains(pod.logged_node);
    if (pod.belongs_to_node && has_lost_node) return;
    runs_[number].time_left = pod.running_time;
    const std::string_view node = NodeOfPod(pod.object->bytes);
    const bool stays =
        !node.empty() && !has_lost_node && (pod.belongs_to_node || !scenario_.reschedules);
    result_.pinned_pods += stays ? 1 : 0;
    Enter(number, stays ? node : "");
  }

  void Enter(PodNumber number, std::string_view node) {
    Object pod = *workload_.pods[number].object;
    pod.bytes = WithInnerField(pod.bytes, corev1::Pod::kSpecFieldNumber,
                               PodSpec::kNodeNameFieldNumber, node);
    // An earlier pod of its name may still be running.
    if (numbers_.contains(pod.key)) {
      pod.key += fmt::format(".{}", number);
      pod.bytes = WithField(
          pod.bytes, MetadataView::kField,
          WithField(pod.metadata().bytes(), metav1::ObjectMeta::kNameFieldNumber, pod.name()));
    }
    if (node.empty()) Adopt(pod);
    numbers_[pod.key] = number;
    runs_[number].key = pod.key;
    core_.Inject(EventType::kAdded, std::move(pod));
    node.empty() ? result_.timeline.NotePod(now_, kWaits, number) : Start(number, node);
  }

  void Adopt(Object& pod) {
    const std::string own(
        BytesAt(pod.bytes, {Pod::kSpecFieldNumber, PodSpec::kSchedulerNameFieldNumber}));
    if (policy_.Find(own) != nullptr) return;
    const std::string& profile = policy_.Usual().scheduler_name;
    ++result_.adopted_pods[{own, profile}];
    pod.bytes = WithInnerField(pod.bytes, corev1::Pod::kSpecFieldNumber,
                               PodSpec::kSchedulerNameFieldNumber, profile);
  }

  void Start(PodNumber number, std::string_view node) {
    PodRun& run = runs_[number];
    run.is_bound = true;
    result_.timeline.NotePod(now_, kBound, number, node);
    result_.length = std::max(result_.length, now_);
    if (run.time_left) EndBy(number, now_ + *run.time_left);
  }

  void EndBy(PodNumber number, Duration at) {
    std::optional<Duration>& ends_at = runs_[number].ends_at;
    if (ends_at && *ends_at <= at) return;
    ends_at = at;
    agenda_.push({at, Due::kEnd, number});
  }

  void End(PodNumber number) {
    PodRun& run = runs_[number];
    if (const ObjectPtr pod = core_.state().Find(run.key)) core_.Inject(EventType::kDeleted, *pod);
    numbers_.erase(run.key);
    run = {.time_left = run.ends_at ? std::optional(*run.ends_at - now_) : std::nullopt};
    result_.timeline.NotePod(now_, kLeaves, number);
  }

  // The node has gone, so the pod spends the rest of its time on another.
  void Displace(PodNumber number) {
    const bool goes_on = !runs_[number].was_preempted && !workload_.pods[number].belongs_to_node;
    End(number);
    if (!goes_on) return;
    ++result_.displaced_pods;
    Enter(number, "");
  }

  // Plays the kubelet for what the scheduler has written.
  void Follow(const Event& event) {
    const PodNumber number = numbers_.at(event.object->key);
    PodRun& run = runs_[number];
    const std::string_view node = NodeOfPod(event.object->bytes);
    if (!run.is_bound && !node.empty()) Start(number, node);
    if (!event.object->metadata().is_terminating() || std::exchange(run.was_preempted, true))
      return;
    result_.timeline.NotePod(now_, kPreempted, number);
    const auto metadata = Parse<metav1::ObjectMeta>(event.object->metadata().bytes());
    EndBy(number, now_ + std::chrono::seconds(metadata.deletion_grace_period_seconds()));
  }

  const Workload& workload_;
  const Scenario& scenario_;
  Core core_;
  Policy policy_;
  Duration now_{};
  std::priority_queue<Due, std::vector<Due>, std::greater<>> agenda_;
  std::vector<PodRun> runs_;
  StringMap<PodNumber> numbers_;  // Of the pods in the cluster, by key.
  Simulated result_;
};

}  // namespace

Simulated Simulate(const Workload& workload, const Scenario& scenario) {
  return Simulation(workload, scenario).Run();
}

}  // namespace muster
