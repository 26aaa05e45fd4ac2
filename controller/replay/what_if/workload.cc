#include "controller/replay/what_if/workload.h"

#include "controller/replay/stretch.h"
#include "controller/runtime/owning.h"
#include "controller/scheduler/model/fleet.h"
#include "controller/scheduler/model/pod_fields.h"
#include "store/codec/protobuf.h"
#include "store/rules/resource_list.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/state/index.h"

namespace muster {
namespace {

using enum Timeline::Step::Kind;
using metav1::ObjectMeta;

// A workload is held in memory, and no decision reads these.
ObjectPtr WithoutBulk(const Object& object) {
  const std::string metadata =
      WithField(object.metadata().bytes(), ObjectMeta::kManagedFieldsFieldNumber, "");
  return std::make_shared<Object>(object.key,
                                  WithField(object.bytes, MetadataView::kField, metadata));
}

// Finalizers go too, since no controller is there to remove them.
ObjectPtr AsNew(const Object& pod) {
  std::string metadata(pod.metadata().bytes());
  for (const uint32_t field :
       {ObjectMeta::kManagedFieldsFieldNumber, ObjectMeta::kAnnotationsFieldNumber,
        ObjectMeta::kFinalizersFieldNumber, ObjectMeta::kDeletionTimestampFieldNumber,
        ObjectMeta::kDeletionGracePeriodSecondsFieldNumber})
    metadata = WithField(metadata, field, "");
  return std::make_shared<Object>(
      pod.key, WithField(WithField(pod.bytes, corev1::Pod::kStatusFieldNumber, ""),
                         MetadataView::kField, metadata));
}

bool BelongsToNode(const Object& pod) {
  const std::optional<metav1::OwnerReference> controller = ControllerOf(pod);
  return controller && IsOneOf(controller->kind(), {"DaemonSet", "Node"});
}

GaugedAmounts AmountsOf(const Demand& demand) {
  GaugedAmounts amounts{static_cast<double>(demand.RequestFor(kCpu)),
                        static_cast<double>(demand.RequestFor(kMemory))};
  for (const auto& [resource, amount] : demand.requests)
    amounts.gpus += IsGpu(resource) ? static_cast<double>(amount) : 0;
  return amounts;
}

class Reader {
 public:
  void Observe(const Event& event) {
    if (!std::exchange(has_started_, true)) workload_.start = event.time.wall;
    // The wall clock may have been set back.
    workload_.length = std::max(workload_.length, event.time.wall - workload_.start);
    event.object->Is(kPods) ? ObservePod(event) : ObserveOther(event);
  }

  Workload Finish() && { return std::move(workload_); }

 private:
  struct Life {
    PodNumber number = 0;
    Duration since{};  // Its binding, or until then its arrival.
    bool was_preempted = false;
  };

  Duration now() const { return workload_.length; }

  // Heartbeats and the like are left out.
  void ObserveOther(const Event& event) {
    if (!surroundings_.Observe(event).any() && event.type == EventType::kModified &&
        !event.object->Is(kBudgets))
      return;
    workload_.changes.push_back(
        {now(), {.type = event.type, .object = WithoutBulk(*event.object)}});
    if (event.object->Is(kNodes)) workload_.logged.NoteNode(now(), event);
  }

  void ObservePod(const Event& event) {
    const Object& object = *event.object;
    const std::string_view node = NodeOfPod(object.bytes);
    const bool has_ended = event.after() == nullptr || IsFinished(object.bytes);
    auto at = lives_.find(object.key);
    if (at == lives_.end()) {
      if (has_ended || (node.empty() && !AwaitsNode(object))) return;
      at = lives_.emplace(object.key, Arrive(event.object)).first;
    }
    Life& life = at->second;
    Workload::Pod& pod = workload_.pods[life.number];
    if (pod.logged_node.empty() && !node.empty()) {
      pod.logged_node = node;
      life.since = now();
      workload_.logged.NotePod(now(), kBound, life.number, node);
    }
    if (IsBeingPreempted(object) && !std::exchange(life.was_preempted, true))
      workload_.logged.NotePod(now(), kPreempted, life.number);
    if (!has_ended && (!node.empty() || AwaitsNode(object))) return;
    pod.running_time = now() - life.since;
    workload_.logged.NotePod(now(), kLeaves, life.number);
    lives_.erase(at);
  }

  Life Arrive(const ObjectPtr& object) {
    const auto number = static_cast<PodNumber>(workload_.pods.size());
    workload_.pods.push_back(
        {.object = AsNew(*object),
         .requests = AmountsOf(*surroundings_.Classify(object).pod_class->demand),
         .arrival = now(),
         .belongs_to_node = BelongsToNode(*object)});
    if (NodeOfPod(object->bytes).empty()) workload_.logged.NotePod(now(), kWaits, number);
    return {number, now()};
  }

  Workload workload_;
  bool has_started_ = false;
  Fleet surroundings_;  // Without pods.
  StringMap<Life> lives_;
};

}  // namespace

absl::StatusOr<Workload> ReadWorkload(const Log& log, const State& present, Revision after,
                                      Revision last) {
  Reader reader;
  RETURN_IF_ERROR(ScanStretch(log, present, after, last, [&](const Event& event) {
                    reader.Observe(event);
                  }).status());
  return std::move(reader).Finish();
}

}  // namespace muster
