#include "controller/scheduler/scheduler.h"

#include "controller/scheduler/filters.h"
#include "store/codec/protobuf.h"
#include "store/rules/conditions.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/state/index.h"

namespace muster {
namespace {

using namespace std::chrono_literals;
using corev1::Pod;
using corev1::PodSpec;

bool AwaitsThisScheduler(const Object& pod) {
  const std::string_view spec = BytesAt(pod.bytes, {Pod::kSpecFieldNumber});
  return BytesAt(spec, {PodSpec::kNodeNameFieldNumber}).empty() &&
         BytesAt(spec, {PodSpec::kSchedulerNameFieldNumber}) == "default-scheduler" &&
         FindField(spec, PodSpec::kSchedulingGatesFieldNumber).number == 0 &&
         !pod.metadata().is_terminating() && !IsFinished(pod.bytes);
}

Request BindRequest(const Object& pod, const std::string& node) {
  Request request = RequestFor(Verb::kCreate, pod);
  request.subresource = request.resource->FindSubresource("binding");
  request.cause = pod.revision;
  corev1::Binding binding;
  binding.mutable_metadata()->set_name(request.name);
  binding.mutable_target()->set_name(node);
  request.body = binding.SerializeAsString();
  return request;
}

}  // namespace

void Scheduler::Observe(const Event& event, const State& /*state*/) {
  const uint64_t node_version = fleet_.node_version();
  const NodeState* roomier = fleet_.Observe(event);
  if (queue_.parked_classes() > 0) {
    if (roomier != nullptr) changed_nodes_.insert(roomier->name());
    // The reasons follow the nodes, but after a delay that keeps a long backlog cheap.
    if (fleet_.node_version() != node_version) {
      renews_reports_at_ = std::min<Uptime>(renews_reports_at_,
                                            event.time.uptime + 500ms + 1ms * std::ssize(queue_));
    }
  }
  if (!event.object->Is(kPods)) return;
  if (event.after() != nullptr && AwaitsThisScheduler(*event.object)) {
    queue_.Put(event.object, fleet_.ClassOf(*event.object));
  } else {
    queue_.Erase(event.object->key);
  }
}

Uptime Scheduler::NextStep() const {
  const bool has_work =
      queue_.Next() != nullptr || !changed_nodes_.empty() || queue_.has_reports_due();
  return std::max(paused_until_, has_work ? kNow : renews_reports_at_);
}

void Scheduler::Step(Cluster& cluster) {
  if (!changed_nodes_.empty()) WakeForChangedNodes();
  if (renews_reports_at_ <= cluster.now().uptime) {
    renews_reports_at_ = kNever;
    queue_.RenewAllReports();
  }
  // Reports yield to pods that may fit, but are not starved by them.
  constexpr uint64_t kStepsPerReport = 8;
  if (queue_.has_reports_due() && (queue_.Next() == nullptr || ++steps_ % kStepsPerReport == 0)) {
    ReportNext(cluster);
  } else if (queue_.Next() != nullptr) {
    PlaceNext(cluster);
  }
}

void Scheduler::WakeForChangedNodes() {
  std::vector<const NodeState*> nodes;
  for (const std::string& name : std::exchange(changed_nodes_, {})) {
    if (const NodeState* node = fleet_.Find(name)) nodes.push_back(node);
  }
  queue_.WakeIf([&](const PodClass& pod) {
    return std::ranges::any_of(
        nodes, [&](const NodeState* node) { return CheckAll(pod, *node) == Rejection::kNone; });
  });
}

void Scheduler::PlaceNext(Cluster& cluster) {
  const PodQueue::Waiting& waiting = *queue_.Next();
  const NodeState* node = fleet_.Choose(*waiting.pod_class);
  if (node == nullptr) return queue_.ParkNext();
  // The pod leaves the queue when the binding is observed.
  if (!Succeeded(cluster.Write(BindRequest(*waiting.pod, node->name())), cluster)) return;
  const Key key = Key::Parse(waiting.pod->key);
  recorder_.Record(*waiting.pod,
                   {.action = "Binding",
                    .reason = "Scheduled",
                    .message = Concat("Successfully assigned ", key.namespace_name, "/", key.name,
                                      " to ", node->name())},
                   cluster);
}

void Scheduler::ReportNext(Cluster& cluster) {
  const PodQueue::Waiting* waiting = queue_.TakeReport();
  if (waiting == nullptr) return;
  // Its class has been woken, and whether there is room for this one is not yet known.
  if (fleet_.Choose(*waiting->pod_class) != nullptr) return queue_.PostponeReport(*waiting);

  const std::string why = fleet_.Explain(*waiting->pod_class);
  auto pod = Parse<Pod>(waiting->pod->bytes);
  auto* conditions = pod.mutable_status()->mutable_conditions();
  if (!SetCondition(conditions, {"PodScheduled", "False", "Unschedulable", why},
                    cluster.now().wall))
    return;
  std::ranges::find(*conditions, "PodScheduled", &corev1::PodCondition::type)
      ->set_observed_generation(pod.metadata().generation());
  Request request = UpdateRequest(pod, "status");
  request.cause = waiting->pod->revision;
  if (!Succeeded(cluster.Write(std::move(request)), cluster))
    return queue_.PostponeReport(*waiting);
  recorder_.Record(
      *waiting->pod,
      {.is_warning = true, .action = "Scheduling", .reason = "FailedScheduling", .message = why},
      cluster);
}

// The scheduler's writes rest on the newest state, so only a full disk refuses them.
bool Scheduler::Succeeded(const absl::StatusOr<Outcome>& outcome, const Cluster& cluster) {
  if (!outcome.ok()) paused_until_ = cluster.now().uptime + 1s;
  return outcome.ok();
}

}  // namespace muster
