#include "cmd/server/why_reply.h"

#include "apiserver/history/moments.h"
#include "controller/replay/why.h"
#include "controller/scheduler/model/pod_fields.h"
#include "controller/scheduler/scheduler.h"
#include "store/codec/protobuf.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/state/index.h"
#include "store/value/api_error.h"

namespace muster {
namespace {

Json Stamp(const Event& event) {
  return Json::Object({{"revision", event.revision()},
                       {"time", FormatMicros(event.time.wall)},
                       {"actor", event.actor.name}});
}

Json DescribeNode(const Explanation::Node& node) {
  Json json = Json::Object();
  json.Slot("name") = node.name;
  if (!node.rejected.empty()) {
    json.Slot("obstacles") = Json::List(node.obstacles);
    json.Slot("rejected") = Json::List(node.rejected);
    return json;
  }
  json.Slot("pods") = node.pods;
  json.Slot("total") = node.total;
  Json& scores = json.Slot("scores") = Json::Object();
  for (const auto& [plugin, score] : node.scores) scores.Slot(plugin) = score;
  return json;
}

std::string_view StandingOf(const Why& why, const corev1::PodSpec& spec) {
  if (const std::optional<Event>& binding = why.life.binding) {
    if (binding->actor.is_inferred)
      return binding->type == EventType::kAdded ? "FoundBound" : "BoundElsewhere";
    if (binding->type == EventType::kAdded) return "CreatedBound";
    return binding->actor.IsController(kSchedulerName) ? "Scheduled" : "BoundByOther";
  }
  if (!spec.scheduling_gates().empty()) return "Gated";
  if (why.life.last.actor.is_inferred) return "WaitingElsewhere";
  return why.placement.is_other_schedulers ? "OtherScheduler" : "Waiting";
}

void AddDerivation(const Derivation& derivation, Json& json) {
  json.Slot("derivedAt") = derivation.revision;
  json.Slot("otherPolicy") = derivation.had_other_policy;
  json.Slot("otherRules") = derivation.rules != kSchedulerRules;
  json.Slot("rules") = derivation.rules;
  if (const Explanation& explanation = derivation.explanation; !explanation.preempts_on.empty()) {
    json.Slot("wouldPreempt") = Json::Object(
        {{"node", explanation.preempts_on}, {"victims", Json::List(explanation.victims)}});
  }
}

void AddLife(const Why& why, Json& json) {
  const PodLife& life = why.life;
  json.Slot("pod") = PodNameOf(*life.last.object);
  json.Slot("uid") = life.last.object->metadata().uid();
  json.Slot("node") = NodeOfPod(life.last.object->bytes);
  if (life.binding) json.Slot("bound") = Stamp(*life.binding);
  if (life.withdrawal && !life.binding) json.Slot("withdrawn") = Stamp(*life.withdrawal);
  if (life.last.after() == nullptr) json.Slot("deleted") = Stamp(life.last);
  if (life.nominated_at != 0) json.Slot("nominatedAt") = life.nominated_at;
  if (life.earlier_life != 0) json.Slot("earlierLife") = life.earlier_life;
  if (life.eviction)
    (json.Slot("preempted") = Stamp(life.eviction->event)).Slot("by") = life.eviction->preemptor;

  Json::Array preemptions;
  Json::Array victims;
  for (const PodLife::Preemption& each : life.preemptions) {
    Json& preemption = preemptions.emplace_back(Stamp(each.nomination));
    preemption.Slot("node") = NominatedNodeOf(*each.nomination.object);
    preemption.Slot("victims") = Json::List(each.victims);
    victims.insert(victims.end(), each.victims.begin(), each.victims.end());
  }
  if (why.preemption) AddDerivation(*why.preemption, preemptions.back());
  json.Slot("preemptions") = std::move(preemptions);
  json.Slot("victims") = std::move(victims);
}

Json Describe(const Why& why) {
  const Explanation& explanation = why.placement.explanation;
  const auto pod = Parse<corev1::Pod>(why.placement.pod->bytes);
  Json json = Json::Object({
      {"standing", StandingOf(why, pod.spec())},
      {"schedulerName", pod.spec().scheduler_name()},
      {"choice", explanation.node},
      {"nominatedNode", NominatedNodeOf(*why.placement.pod)},
      {"choseNominated", explanation.is_nominated},
      {"refusal", explanation.refusal},
      {"message", explanation.message},
  });
  AddLife(why, json);
  AddDerivation(why.placement, json);
  Json::Array& gates = json.Slot("gates").mutable_items();
  for (const auto& gate : pod.spec().scheduling_gates()) gates.emplace_back(gate.name());
  Json::Array& nodes = json.Slot("nodes").mutable_items();
  for (const Explanation::Node& node : explanation.nodes) nodes.push_back(DescribeNode(node));
  return json;
}

}  // namespace

absl::StatusOr<Json> DescribeWhy(const Store& store, const Url& url) {
  const std::vector<std::string>& path = url.segments();
  if (path.size() != 5) return BadInput("the path must end in a namespace and a pod's name");
  const State present = store.Snapshot();
  Revision revision = present.revision();
  if (url.Has("at")) {
    ASSIGN_OR_RETURN(revision, FindRevision(store, present, url.Get("at")));
    if (revision > present.revision())
      return BadInput("there is no revision {} yet; the newest is {}", revision,
                      present.revision());
  }
  ASSIGN_OR_RETURN(
      const std::optional<Why> why,
      FindWhy(store.log(), present, Key{kPods, path[3], path[4]}.ToString(), revision));
  if (why) return Describe(*why);
  return ApiError(
      404, "NotFound",
      fmt::format("the log has no pod {} in the namespace {}{}", Quoted(path[4]), Quoted(path[3]),
                  url.Has("at") ? fmt::format(" up to revision {}", revision) : ""));
}

}  // namespace muster
