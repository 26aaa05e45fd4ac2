#include "controller/runtime/event_recorder.h"
#include "controller/runtime/owning.h"
#include "controller/volumes/model/facts.h"
#include "controller/volumes/volumes.h"
#include "store/codec/protobuf.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/state/index.h"
#include "store/state/metadata_fields.h"

namespace muster {
namespace {

struct EphemeralVolume {
  std::string_view name;
  std::string_view source;  // An encoded EphemeralVolumeSource.
};

std::vector<EphemeralVolume> EphemeralVolumesOf(const Object& pod) {
  std::vector<EphemeralVolume> volumes;
  for (const WireField& field : WireFields(BytesAt(pod.bytes, {corev1::Pod::kSpecFieldNumber}))) {
    if (field.number > corev1::PodSpec::kVolumesFieldNumber) break;
    const std::string_view source =
        BytesAt(field.bytes,
                {corev1::Volume::kSourceFieldNumber, corev1::VolumeSource::kEphemeralFieldNumber});
    if (!source.empty())
      volumes.push_back({BytesAt(field.bytes, {corev1::Volume::kNameFieldNumber}), source});
  }
  return volumes;
}

Request CreateClaim(const Object& pod, const EphemeralVolume& volume, const Key& key) {
  const auto source = Parse<corev1::EphemeralVolumeSource>(volume.source);
  const corev1::PersistentVolumeClaimTemplate& pattern = source.volume_claim_template();
  corev1::PersistentVolumeClaim claim;
  metav1::ObjectMeta& metadata = *claim.mutable_metadata();
  metadata.set_namespace_(std::string(key.namespace_name));
  metadata.set_name(std::string(key.name));
  *metadata.mutable_labels() = pattern.metadata().labels();
  *metadata.mutable_annotations() = pattern.metadata().annotations();
  *metadata.add_owner_references() = ControlledBy(pod);
  *claim.mutable_spec() = pattern.spec();
  return CreateRequest(claim);
}

class EphemeralVolumes final : public Reconciler {
 public:
  using Reconciler::Reconciler;

 private:
  void Notice(const Event& event, const State& state) override {
    const Object& object = *event.object;
    if (event.type == EventType::kAdded && object.Is(kPods)) WakeIfConcerned(object);
    if (event.type != EventType::kDeleted || !object.Is(kClaims)) return;
    // The claim may have been a pod's, or in a pod's way. Its name then starts with the pod's.
    const Key claim = Key::Parse(object.key);
    for (size_t end = 0; (end = claim.name.find('-', end + 1)) != std::string_view::npos;) {
      const Key pod{kPods, claim.namespace_name, claim.name.substr(0, end)};
      if (const ObjectPtr& found = state.Find(pod.ToString())) WakeIfConcerned(*found);
    }
  }

  void WakeIfConcerned(const Object& pod) {
    if (!EphemeralVolumesOf(pod).empty()) Wake(pod.key);
  }

  Plan Reconcile(const Object& pod, const State& state, Moment now) override {
    if (pod.metadata().is_terminating()) return {};
    Plan plan;
    for (const EphemeralVolume& volume : EphemeralVolumesOf(pod)) {
      const std::string name = Concat(pod.name(), "-", volume.name);
      const Key key{kClaims, pod.metadata().namespace_name(), name};
      const ObjectPtr& claim = state.Find(key.ToString());
      if (claim == nullptr) {
        plan.writes.push_back(CreateClaim(pod, volume, key));
      } else if (ControllerView(*claim).uid != pod.metadata().uid()) {
        const std::string fault =
            fmt::format("PVC {0}/{1} was not created for pod {0}/{2} (pod is not owner)",
                        key.namespace_name, name, pod.name());
        if (auto event = Complaint(pod, volume.name, fault, state, now))
          plan.writes.push_back(*std::move(event));
      }
    }
    return plan;
  }

  void Written(const std::string& key, const Request& request,
               const absl::StatusOr<Outcome>& outcome, Cluster& cluster) override {
    const ObjectPtr pod = cluster.state().Find(key);
    if (outcome.ok() || pod == nullptr || request.key().resource != kClaims) return;
    const std::string_view claim = MetadataView(request.body).name();
    const std::string fault =
        Concat("create PVC ", claim, ": ", std::string(outcome.status().message()));
    if (auto event = Complaint(*pod, claim.substr(pod->name().size() + 1), fault, cluster.state(),
                               cluster.now()))
      cluster.Write(*std::move(event)).IgnoreError();
  }

  std::optional<Request> Complaint(const Object& pod, std::string_view volume,
                                   std::string_view fault, const State& state, Moment now) {
    const std::string message = Concat("ephemeral volume ", volume, ": ", fault);
    return recorder_.RequestIfNew(pod, {true, "FailedBinding", message}, state, now.wall);
  }

  EventRecorder recorder_{"ephemeral_volume"};
};

}  // namespace

std::unique_ptr<Controller> MakeEphemeralVolumeController(std::string_view name) {
  return std::make_unique<EphemeralVolumes>(name);
}

}  // namespace muster
