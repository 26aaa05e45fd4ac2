#include "cmd/server/extensions.h"

#include "apiserver/history/moments.h"
#include "cmd/server/replay_reply.h"
#include "cmd/server/why_reply.h"
#include "controller/nodes/nodes.h"
#include "controller/record/gaps.h"
#include "controller/replay/settings.h"
#include "controller/scheduler/model/fleet.h"
#include "controller/scheduler/model/pod_fields.h"
#include "store/base/idle.h"
#include "store/codec/protobuf.h"
#include "store/log/data_folder.h"
#include "store/log/verify.h"
#include "store/replica/replica.h"
#include "store/rules/conditions.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/schema/proto/internal.pb.h"
#include "store/state/index.h"
#include "store/state/recording.h"
#include "store/state/settings.h"
#include "store/value/api_error.h"

namespace muster {
namespace {

Revision OldestRevision(Revision floor) { return std::max<Revision>(floor, 1); }

absl::StatusOr<Json> DescribeStatus(const Store& store, const StoreReplica* replica) {
  const State state = store.Snapshot();
  ASSIGN_OR_RETURN(const WallTime oldest, store.log().OldestTime());
  const ObjectPtr& stored = state.Find(kSettingsKey);
  auto settings = Parse<internal::Settings>(stored != nullptr ? stored->bytes : "");
  const Retention retention = RetentionChoice().SettleIn(settings);
  const std::vector<ObjectPtr> pods = state.List(Concat(kPods, "/"));
  const auto is_pending = [](const ObjectPtr& pod) {
    return NodeOfPod(pod->bytes).empty() && !IsFinished(pod->bytes);
  };
  return Json::Object({
      {"revision", state.revision()},
      {"oldestRevision", OldestRevision(store.log().floor())},
      {"oldestTime", FormatMicros(oldest)},
      {"retentionSeconds", std::chrono::floor<std::chrono::seconds>(retention.age).count()},
      {"retentionBytes", retention.bytes},
      {"leader", store.leads()},
      {"leaderUrl", replica != nullptr ? replica->leader_url() : ""},
      {"format", kFormatVersion},
      {"recordedFrom", RecordedFrom(state)},
      {"gaps", record::DescribeGaps(state)},
      {"objects", state.size()},
      {"logBytes", store.log().SizeBytes()},
      {"nodes", state.List(Concat(kNodes, "/")).size()},
      {"pods", pods.size()},
      {"pendingPods", std::ranges::count_if(pods, is_pending)},
  });
}

Json DescribeMinion(const Object& object, const NodeState& load) {
  const auto node = Parse<corev1::Node>(object.bytes);
  Json minion = Json::Object({
      {"name", object.name()},
      {"source", LabelOf(node.metadata().labels(), kSourceLabel)},
      {"ready", IsTrue(node.status().conditions(), "Ready")},
      {"cordoned", node.spec().unschedulable()},
      {"listed", FindBy(node.spec().taints(), &corev1::Taint::key, kUnlistedTaint) == nullptr},
      {"held", LabelOf(node.metadata().annotations(), kHeldAnnotation)},
  });
  for (const auto& [key, resource] :
       {std::pair("cpuMillis", "cpu"), {"memoryBytes", "memory"}, {"pods", "pods"}}) {
    minion.Slot("requested").Slot(key) = load.Requested(resource);
    minion.Slot("allocatable").Slot(key) = load.Allocatable(resource);
  }
  return minion;
}

Json DescribeMinions(const Store& store, const MinionKeeper& keeper) {
  const State state = store.Snapshot();
  const std::vector<ObjectPtr> nodes = state.List(Concat(kNodes, "/"));
  Fleet fleet;
  for (const ObjectPtr& node : nodes) fleet.Observe({.object = node});
  for (const ObjectPtr& pod : state.List(Concat(kPods, "/"))) fleet.Observe({.object = pod});
  Json::Array minions;
  for (const ObjectPtr& node : nodes)
    minions.push_back(DescribeMinion(*node, *fleet.Find(node->name())));

  Json sources = Json::Object();
  for (const auto& [name, listing] : keeper.Listings()) {
    Json& source = sources.Slot(name) = Json::Object({{"error", MessageOf(listing.error)}});
    if (listing.minions == nullptr) continue;
    source.Slot("listed") = listing.minions->size();
    source.Slot("clashes") = Json::List(NameClashes(*listing.minions));
    source.Slot("ageSeconds") =
        std::chrono::floor<std::chrono::seconds>(store.Now().uptime - listing.listed_at).count();
  }
  return Json::Object({{"minions", std::move(minions)}, {"sources", std::move(sources)}});
}

absl::StatusOr<Json> DescribeVerification(const Store& store) {
  const State state = store.Snapshot();
  const absl::StatusOr<Verified> verified = Verify(store.log(), state);
  RETURN_IF_ERROR(WithAdviceOnDamage(verified.status()));
  return Json::Object({{"revision", state.revision()},
                       {"oldestRevision", OldestRevision(verified->floor)},
                       {"events", verified->events},
                       {"checkpoints", verified->checkpoints},
                       {"objects", state.size()}});
}

// A recording has none, since that of the recorded cluster is not known.
absl::StatusOr<Json> DescribePolicy(const Store& store, const Url& url) {
  const State present = store.Snapshot();
  PastMoment moment{present.revision(), store.Now().wall};
  if (url.Has("at")) {
    ASSIGN_OR_RETURN(moment, FindMoment(store, present, url.Get("at")));
  }
  const std::string key(kSettingsKey);
  ASSIGN_OR_RETURN(
      const std::vector<ObjectPtr> found,
      store.log().ObjectsAt(moment.revision,
                            std::bind_front(std::equal_to(), Key::Parse(key).resource), present));
  Json policy = Json::Object({{"revision", moment.revision}, {"time", FormatMicros(moment.time)}});
  if (RecordedFrom(present).empty())
    policy.Slot("schedulerConfig") =
        SchedulerSettings::Of(found.empty() ? nullptr : found.front().get()).policy;
  return policy;
}

using MinionAnswer = std::function<absl::StatusOr<Json>(MinionKeeper&, const Url&)>;

Extension AskKeeper(const FindKeeper& find_keeper, MinionAnswer answer) {
  return [find_keeper, answer = std::move(answer)](const HttpRequest& /*request*/,
                                                   const Url& url) -> absl::StatusOr<Json> {
    const std::shared_ptr<MinionKeeper> keeper = find_keeper();
    if (keeper == nullptr) return ApiError(503, "ServiceUnavailable", "the leader is changing");
    return answer(*keeper, url);
  };
}

MinionAnswer ChangeMinion(absl::Status (MinionKeeper::*change)(std::string_view)) {
  return [change](MinionKeeper& keeper, const Url& url) -> absl::StatusOr<Json> {
    if (url.segments().size() != 4) return BadInput("the path must end in a minion's name");
    RETURN_IF_ERROR((keeper.*change)(url.segments().back()));
    return Json::Object({{"name", url.segments().back()}});
  };
}

}  // namespace

void LetAnalysesYield(Extensions& extensions) {
  for (auto& [name, extension] : extensions) {
    if (!Has(name, " replay") && name != "GET verify") continue;
    extension = [answer = std::move(extension)](const HttpRequest& request, const Url& url) {
      return RunWhenIdle([&] { return answer(request, url); });
    };
  }
}

Extensions MakeExtensions(const Store& store, const FindKeeper& find_keeper,
                          const StoreReplica* replica) {
  return {
      {"GET status", [&store, replica](const HttpRequest&,
                                       const Url&) { return DescribeStatus(store, replica); }},
      {"GET why", [&](const HttpRequest&, const Url& url) { return DescribeWhy(store, url); }},
      {"GET policy",
       [&](const HttpRequest&, const Url& url) { return DescribePolicy(store, url); }},
      {"GET replay-check", [&](const HttpRequest&, const Url&) { return DescribeCheck(store); }},
      {"POST replay",
       [&](const HttpRequest& request, const Url&) { return DescribeWhatIf(store, request.body); }},
      {"GET verify", [&](const HttpRequest&, const Url&) { return DescribeVerification(store); }},
      {"GET minions",
       AskKeeper(find_keeper,
                 [&](MinionKeeper& keeper, const Url&) { return DescribeMinions(store, keeper); })},
      {"PUT minions", AskKeeper(find_keeper, ChangeMinion(&MinionKeeper::Add))},
      {"DELETE minions", AskKeeper(find_keeper, ChangeMinion(&MinionKeeper::Remove))},
  };
}

}  // namespace muster
