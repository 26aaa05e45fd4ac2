#include <absl/container/btree_set.h>

#include "controller/runtime/event_recorder.h"
#include "controller/runtime/reconciler.h"
#include "controller/simulation/address_pool.h"
#include "controller/simulation/host_address.h"
#include "controller/simulation/missing_data.h"
#include "controller/simulation/pod_course.h"
#include "controller/simulation/simulation.h"
#include "store/codec/protobuf.h"
#include "store/rules/pod/pod.h"
#include "store/state/index.h"
#include "store/state/metadata_fields.h"

namespace muster {
namespace {

using corev1::Pod;
using corev1::PodSpec;
using corev1::PodStatus;

// For the pods of a node that has no range, or a full one.
constexpr Ipv4Range kSpareRange{.first = 0x64400000, .size = 1 << 22};  // 100.64.0.0/10

std::string_view PodAddressOf(std::string_view pod) {
  return BytesAt(pod, {Pod::kStatusFieldNumber, PodStatus::kPodIpFieldNumber});
}

// A running pod that needs none is left alone, so a test may write its status.
bool NeedsCare(const Object& pod) {
  if (NodeOfPod(pod.bytes).empty()) return false;
  if (pod.metadata().is_terminating()) return true;
  const PodStage stage = StageOf(pod.bytes);
  if (stage != PodStage::kRunning) return stage != PodStage::kFinished;
  const std::string_view spec = BytesAt(pod.bytes, {Pod::kSpecFieldNumber});
  const uint64_t observed = FindField(BytesAt(pod.bytes, {Pod::kStatusFieldNumber}),
                                      PodStatus::kObservedGenerationFieldNumber)
                                .integer;
  const PodScript script = PodScript::Of(pod);
  return script.is_eventful() || !script.complaints.empty() ||
         (observed != 0 && std::cmp_not_equal(observed, GenerationOf(pod))) ||
         FindField(spec, PodSpec::kReadinessGatesFieldNumber).number != 0 ||
         FindField(spec, PodSpec::kActiveDeadlineSecondsFieldNumber).number != 0;
}

class PodSimulator final : public Reconciler {
 public:
  using Reconciler::Reconciler;

 private:
  // What is remembered of a pod while it waits for a time or for an object.
  struct Progress {
    PodStage stage = PodStage::kUnstarted;
    Uptime began{};
    Uptime stage_began{};
    std::optional<Uptime> deleted;
    std::string awaited_key;
  };

  void Notice(const Event& event, const State& state) override {
    const Object& object = *event.object;
    if (object.Is(kPods)) return NoticePod(event);
    if (event.after() == nullptr) return;
    if (object.Is(kNodes)) {
      if (event.before != nullptr && !HostAddressOf(event.before->bytes).empty()) return;
      for (const ObjectPtr& pod : state.ListTerm(PodsOnNode(object.name()))) {
        if (NeedsCare(*pod)) Wake(pod->key);
      }
    } else if (!waiters_.empty()) {
      for (auto at = waiters_.lower_bound({object.key, ""});
           at != waiters_.end() && at->first == object.key; ++at)
        Wake(at->second);
    }
  }

  void NoticePod(const Event& event) {
    const Object& pod = *event.object;
    addresses_.Observe(event);
    if (event.after() == nullptr || StageOf(pod.bytes) == PodStage::kFinished)
      TakeProgress(pod.key);
    if (event.after() == nullptr) return;
    if (NeedsCare(pod) || (event.before != nullptr && !NodeOfPod(pod.bytes).empty() &&
                           PodScript::Of(*event.before).is_eventful()))
      Wake(pod.key);
  }

  Plan Reconcile(const Object& object, const State& state, Moment now) override {
    const PodStage stage = StageOf(object.bytes);
    Progress progress = TakeProgress(object.key).value_or(Progress{stage, now.uptime, now.uptime});
    if (std::exchange(progress.stage, stage) != stage) progress.stage_began = now.uptime;
    const bool is_deleted = object.metadata().is_terminating();
    const ObjectPtr& node = state.Find(Key{kNodes, "", NodeOfPod(object.bytes)}.ToString());
    if (!is_deleted &&
        (stage == PodStage::kFinished || node == nullptr || HostAddressOf(node->bytes).empty()))
      return {};

    auto pod = Parse<Pod>(object.Versioned());
    const PodScript script = PodScript::Of(object);
    std::optional<MissingData> missing;
    Duration rest = kForever;
    if (is_deleted) {
      progress.deleted = progress.deleted.value_or(now.uptime);
      if (stage != PodStage::kFinished)
        rest = WindDown(pod, script, stage, now.uptime - *progress.deleted, now.wall);
    } else if (rest = KeepDeadline(pod, now.uptime - progress.began, now.wall); !HasFinished(pod)) {
      if (stage == PodStage::kUnstarted) missing = Prepare(pod, *node, state, now.wall);
      if (!missing)
        rest =
            std::min(rest, RunOn(pod, script, stage, now.uptime - progress.stage_began, now.wall));
    }

    Plan plan = Report(object, pod);
    if (!is_deleted) AddWarnings(object, script, missing, state, now.wall, plan);
    if (rest != kForever) plan.again_after = rest;
    if (missing) {
      progress.awaited_key = missing->key;
      waiters_.emplace(missing->key, object.key);
    }
    if (missing || plan.again_after) progress_.emplace(object.key, std::move(progress));
    return plan;
  }

  // Does what comes before the containers' start. Returns what keeps them from it.
  std::optional<MissingData> Prepare(Pod& pod, const Object& node, const State& state,
                                     WallTime now) {
    PodStatus& status = *pod.mutable_status();
    status.set_host_ip(std::string(HostAddressOf(node.bytes)));
    status.clear_host_ips();
    status.add_host_ips()->set_ip(status.host_ip());
    std::optional<MissingData> missing = FindMissingData(pod, state);
    if (missing && !missing->volume.empty()) {
      MarkWaiting(pod,
                  pod.spec().init_containers().empty() ? "ContainerCreating" : "PodInitializing",
                  "", now);
      return missing;
    }
    if (status.pod_ip().empty()) {
      status.set_pod_ip(pod.spec().host_network() ? status.host_ip() : FreeAddressOn(node));
      if (!status.pod_ip().empty()) status.add_pod_ips()->set_ip(status.pod_ip());
    }
    if (missing) MarkWaiting(pod, "CreateContainerConfigError", missing->problem, now);
    return missing;
  }

  std::string FreeAddressOn(const Object& node) {
    const std::optional<Ipv4Range> range = Ipv4Range::Parse(BytesAt(
        node.bytes, {corev1::Node::kSpecFieldNumber, corev1::NodeSpec::kPodCidrFieldNumber}));
    const std::optional<std::string> own = range ? addresses_.NextFree(*range) : std::nullopt;
    return own ? *own : addresses_.NextFree(kSpareRange).value_or("");
  }

  // Writes what has become of `object`.
  static Plan Report(const Object& object, const Pod& pod) {
    const bool has_stopped = object.metadata().is_terminating() && HasFinished(pod);
    // Of a pod that is about to vanish, nobody could read the last status.
    const bool vanishes = has_stopped && pod.metadata().finalizers().empty();
    Plan plan;
    if (!vanishes && !Equivalent(TypeOf<PodStatus>(), pod.status().SerializeAsString(),
                                 BytesAt(object.bytes, {Pod::kStatusFieldNumber})))
      plan.writes.push_back(UpdateRequest(pod, "status"));
    if (has_stopped) {
      plan.writes.push_back(DeleteRequest(object, Propagation::kDefault));
      plan.writes.back().deletion.grace_seconds = 0;
    }
    return plan;
  }

  void AddWarnings(const Object& pod, const PodScript& script,
                   const std::optional<MissingData>& missing, const State& state, WallTime now,
                   Plan& plan) {
    const auto warn = [&](std::string_view reason, std::string_view message) {
      if (auto note = recorder_.RequestIfNew(pod, {true, std::string(reason), std::string(message)},
                                             state, now))
        plan.writes.push_back(*std::move(note));
    };
    for (const std::string& complaint : script.complaints) warn("InvalidAnnotation", complaint);
    if (!missing) return;
    if (missing->volume.empty()) return warn("Failed", "Error: " + missing->problem);
    warn("FailedMount", Concat("MountVolume.SetUp failed for volume \"", missing->volume,
                               "\" : ", missing->problem));
  }

  std::optional<Progress> TakeProgress(const std::string& key) {
    auto entry = progress_.extract(key);
    if (entry.empty()) return std::nullopt;
    waiters_.erase({std::exchange(entry.mapped().awaited_key, {}), key});
    return std::move(entry.mapped());
  }

  AddressPool addresses_{PodAddressOf};
  StringMap<Progress> progress_;
  absl::btree_set<std::pair<std::string, std::string>> waiters_;  // The awaited key, and the pod's.
  EventRecorder recorder_{"kubelet"};
};

}  // namespace

std::unique_ptr<Controller> MakePodSimulator(std::string_view name) {
  return std::make_unique<PodSimulator>(name);
}

}  // namespace muster
