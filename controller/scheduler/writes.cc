#include "controller/scheduler/writes.h"

#include "controller/runtime/event_recorder.h"
#include "controller/scheduler/model/pod_fields.h"
#include "store/base/text.h"
#include "store/codec/protobuf.h"
#include "store/rules/conditions.h"
#include "store/schema/proto/core_v1.pb.h"

namespace muster {
namespace {

using corev1::Pod;
using enum Decision::Kind;

Request Because(const Object& pod, Request request) {
  request.cause = pod.revision;
  return request;
}

Request Binding(const Object& pod, const std::string& node) {
  Request request = RequestFor(Verb::kCreate, pod);
  request.subresource = request.resource->FindSubresource("binding");
  corev1::Binding binding;
  binding.mutable_metadata()->set_name(request.name);
  binding.mutable_target()->set_name(node);
  request.body = binding.SerializeAsString();
  return Because(pod, std::move(request));
}

bool SetPodCondition(Pod& pod, const Condition& condition, WallTime now) {
  auto* conditions = pod.mutable_status()->mutable_conditions();
  if (!SetCondition(conditions, condition, now)) return false;
  std::ranges::find(*conditions, condition.type, &corev1::PodCondition::type)
      ->set_observed_generation(pod.metadata().generation());
  return true;
}

bool MarkUnschedulable(Pod& pod, std::string_view why, WallTime now) {
  return SetPodCondition(pod, {"PodScheduled", "False", "Unschedulable", why}, now);
}

// An empty `node` takes the nomination away.
void AddNomination(const Object& object, std::string_view node, std::string_view why, WallTime now,
                   std::vector<Request>& writes) {
  if (NominatedNodeOf(object) == node) return;
  auto pod = Parse<Pod>(object.bytes);
  pod.mutable_status()->set_nominated_node_name(std::string(node));
  if (!why.empty()) MarkUnschedulable(pod, why, now);
  writes.push_back(Because(object, UpdateRequest(pod, "status")));
}

bool IsLeaving(const ClassifiedPod& pod) { return pod.pod_class->identity->is_terminating(); }

void AddEviction(const ClassifiedPod& victim, const ClassifiedPod& preemptor, WallTime now,
                 std::vector<Request>& writes) {
  auto pod = Parse<Pod>(victim.object->bytes);
  const std::string why = Concat(preemptor.pod_class->scheduler_name(),
                                 ": preempting to accommodate a higher priority pod");
  SetPodCondition(pod, {"DisruptionTarget", "True", kPreemptedReason, why}, now);
  writes.push_back(Because(*preemptor.object, UpdateRequest(pod, "status")));
  writes.push_back(Because(*preemptor.object, DeleteRequest(*victim.object)));
}

void AddPreparations(const Decision& decision, WallTime now, std::vector<Request>& writes) {
  ViewSet renominated;
  for (const auto& [pod, node, victims] : decision.placements) {
    AddNomination(*pod.object, node->name(), decision.message, now, writes);
    renominated.insert(pod.object->key);
  }
  for (const auto& [pod, node, victims] : decision.placements) {
    for (const ClassifiedPod& victim : victims) {
      if (!IsLeaving(victim)) AddEviction(victim, pod, now, writes);
    }
    // Less important pods that were promised the node must look again, but only once: one that
    // has come back fits beside this pod.
    const bool is_news =
        NominatedNodeOf(*pod.object) != node->name() || !std::ranges::all_of(victims, IsLeaving);
    if (victims.empty() || !is_news) continue;
    for (const auto& [rival, rival_class] : node->nominees()) {
      if (rival_class->priority < pod.pod_class->priority && renominated.insert(rival->key).second)
        AddNomination(*rival, "", "", now, writes);
    }
  }
}

}  // namespace

std::vector<Request> WritesFor(const Decision& decision, const ClassifiedPod& pod, WallTime now) {
  std::vector<Request> writes;
  if (decision.kind == kBind) {
    for (const Placement& each : decision.placements)
      writes.push_back(Binding(*each.pod.object, each.node->name()));
  } else if (decision.kind == kPrepare) {
    AddPreparations(decision, now, writes);
    for (const Request& write : decision.volume_writes)
      writes.push_back(Because(*pod.object, write));
  } else if (decision.kind == kNowhere) {
    for (const ClassifiedPod& each : decision.pods(pod))
      AddNomination(*each.object, "", "", now, writes);
  }
  return writes;
}

void RecordEvents(const Decision& decision, Cluster& cluster) {
  for (const auto& [pod, node, victims] : decision.placements) {
    const auto record = [&, &scheduler = pod.pod_class->scheduler_name()](
                            const Object& about, std::string_view action, std::string_view reason,
                            std::string message) {
      RecordAction(about, {false, std::string(reason), std::move(message)}, action, scheduler,
                   cluster);
    };
    if (decision.kind == kBind) {
      record(
          *pod.object, "Binding", "Scheduled",
          Concat("Successfully assigned ", Cut(pod.object->key, '/').second, " to ", node->name()));
    } else if (!decision.message.empty()) {
      RecordFailure(pod, decision.message, cluster);
    }
    for (const ClassifiedPod& victim : victims) {
      if (IsLeaving(victim)) continue;
      record(*victim.object, "Preempting", "Preempted",
             Concat("Preempted by pod ", pod.object->metadata().uid(), " on node ", node->name()));
    }
  }
}

std::optional<Request> ReportFor(const Object& pod, std::string_view why, WallTime now) {
  auto parsed = Parse<Pod>(pod.bytes);
  if (!MarkUnschedulable(parsed, why, now)) return std::nullopt;
  return Because(pod, UpdateRequest(parsed, "status"));
}

void RecordFailure(const ClassifiedPod& pod, std::string_view why, Cluster& cluster) {
  RecordAction(*pod.object, {true, "FailedScheduling", std::string(why)}, "Scheduling",
               pod.pod_class->scheduler_name(), cluster);
}

}  // namespace muster
