#include "controller/scheduler/scheduler.h"

#include "controller/scheduler/model/pod_fields.h"
#include "controller/scheduler/writes.h"
#include "store/state/index.h"
#include "store/value/api_error.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

bool ChangesNothing(const Decision& decision, const ClassifiedPod& pod, std::string_view line,
                    WallTime now) {
  return decision.kind != Decision::Kind::kBind && PodQueue::LineFor(pod, decision) == line &&
         WritesFor(decision, pod, now).empty();
}

}  // namespace

void Scheduler::Observe(const Event& event, const State& /*state*/) {
  const Relief relief = fleet_.Observe(event);
  if (relief.any()) last_report_.line.clear();
  if (queue_.CaresFor(relief)) sweep_.Note(relief);
  // The reasons follow, but after a delay that keeps a long backlog cheap.
  if (relief.rewords && !is_silent_ && queue_.has_parked()) {
    renews_reports_at_ =
        std::min<Uptime>(renews_reports_at_, event.time.uptime + 500ms + 1ms * std::ssize(queue_));
  }
  if (!event.object->Is(kPods)) return;
  if (event.after() != nullptr && AwaitsNode(*event.object)) {
    queue_.Put(fleet_.Classify(event.object));
  } else {
    queue_.Erase(event.object->key);
  }
}

Uptime Scheduler::NextStep() const {
  const bool has_work = queue_.Next() != nullptr || queue_.has_reports_due();
  const Uptime retry = retries_.empty() ? kNever : retries_.begin()->first;
  return std::max(paused_until_,
                  has_work ? kNow : std::min({renews_reports_at_, sweep_.NextStep(), retry}));
}

void Scheduler::Step(Cluster& cluster) {
  const Moment now = cluster.now();
  if (sweep_.NextStep() <= now.uptime) {
    sweep_.Step(queue_, fleet_, now.uptime,
                [&](const PodQueue::Line& line) { return Reconsider(line, now.wall); });
  }
  while (!retries_.empty() && retries_.begin()->first <= now.uptime)
    queue_.WakeFirst(retries_.extract(retries_.begin()).mapped());
  if (renews_reports_at_ <= now.uptime) {
    renews_reports_at_ = kNever;
    queue_.RenewAllReports();
  }
  // Reports yield to pods that may fit, but are not starved by them.
  constexpr uint64_t kStepsPerReport = 32;
  if (queue_.has_reports_due() && (queue_.Next() == nullptr || ++steps_ % kStepsPerReport == 0)) {
    ReportNext(cluster);
  } else if (queue_.Next() != nullptr) {
    PlaceNext(cluster);
  }
}

// Other schedulers' pods are parked too, since a new policy may make them ours.
bool Scheduler::IsOurs(const ClassifiedPod& pod) const {
  return fleet_.policy().Find(pod.pod_class->scheduler_name()) != nullptr;
}

int64_t Scheduler::Reconsider(const PodQueue::Line& line, WallTime now) {
  const ClassifiedPod& pod = line.first();
  if (!IsOurs(pod)) return 0;
  const int64_t effort_before = decider_.effort();
  const Decision decision = decider_.Decide(pod);
  ChangesNothing(decision, pod, line.name, now) ? queue_.SetInterests(line.name, decision.interests)
                                                : queue_.WakeFirst(line.name);
  return decider_.effort() - effort_before;
}

void Scheduler::PlaceNext(Cluster& cluster) {
  const ClassifiedPod pod = *queue_.Next();
  if (!IsOurs(pod)) return queue_.Park(pod.object->key, PodQueue::LineFor(pod, {}), {});
  const Decision decision = decider_.Decide(pod);
  if (std::vector<Request> writes = WritesFor(decision, pod, cluster.now().wall); !writes.empty()) {
    // The pod stays first in the queue, until it is seen to be bound or needs no more writes.
    const absl::Status status = cluster.WriteTogether(std::move(writes));
    if (status.ok() && !is_silent_) RecordEvents(decision, cluster);
    if (status.ok() || MustPause(status, cluster)) return;
    const Uptime now = cluster.now().uptime;
    if (IsAwaitingWebhooks(status))
      return HoldsLine(pod, now) ? void() : SetAside(pod, now + 250ms);
    if (is_silent_) return queue_.Park(pod.object->key, pod.object->key, Interests::All());
    RecordFailure(pod, MessageOf(status), cluster);
    // No event tells that a webhook has changed its mind.
    return SetAside(pod, now + 5s);
  }
  const std::string line = PodQueue::LineFor(pod, decision);
  for (const ClassifiedPod& each : decision.pods(pod)) {
    queue_.Park(each.object->key, line, decision.interests);
    if (!is_silent_) queue_.RequestReport(each.object->key);
  }
}

void Scheduler::SetAside(const ClassifiedPod& pod, Uptime until) {
  queue_.Park(pod.object->key, pod.object->key, {});
  retries_.emplace(until, pod.object->key);
}

// The next pod would take the place that webhooks are being asked about, so it waits a little.
bool Scheduler::HoldsLine(const ClassifiedPod& pod, Uptime now) {
  constexpr Duration kLongestHold = 50ms;
  if (held_.first != pod.object->key) held_ = {pod.object->key, now};
  if (now >= held_.second + kLongestHold) return false;
  paused_until_ = now + 1ms;
  return true;
}

void Scheduler::ReportNext(Cluster& cluster) {
  const auto [pod, line] = queue_.TakeReport();
  if (line.empty() || !IsOurs(pod)) return;
  if (line != last_report_.line) {
    Decision decision = decider_.Decide(pod, Decider::Words::kWanted);
    if (line == pod.object->key && decision.kind != Decision::Kind::kNowhere) return;
    if (!ChangesNothing(decision, pod, line, cluster.now().wall)) {
      // Whether there is room for this one is known only once those before it have been placed.
      queue_.RequestReport(pod.object->key);
      return queue_.WakeFirst(line);
    }
    last_report_ = {line, std::move(decision.message)};
  }
  const std::string& why = last_report_.message;
  std::optional<Request> report = ReportFor(*pod.object, why, cluster.now().wall);
  if (why.empty() || !report) return;
  const absl::Status status = cluster.Write(*std::move(report)).status();
  if (status.ok() || IsAwaitingWebhooks(status)) RecordFailure(pod, why, cluster);
  if (MustPause(status, cluster)) queue_.RequestReport(pod.object->key);
}

// While the disk is full, no pod would fare better.
bool Scheduler::MustPause(const absl::Status& status, const Cluster& cluster) {
  constexpr int kInsufficientStorage = 507;
  if (status.ok() || HttpCodeOf(status) != kInsufficientStorage) return false;
  paused_until_ = cluster.now().uptime + 1s;
  return true;
}

}  // namespace muster
