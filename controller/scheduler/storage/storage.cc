#include "controller/scheduler/storage/storage.h"

#include "store/base/text.h"
#include "store/codec/protobuf.h"
#include "store/schema/proto/storage_v1.pb.h"
#include "store/value/quantity.h"

namespace muster {
namespace {

constexpr std::string_view kCsiNodes = "csinodes.storage.k8s.io";
constexpr std::string_view kDrivers = "csidrivers.storage.k8s.io";
constexpr std::string_view kCapacities = "csistoragecapacities.storage.k8s.io";
constexpr std::string_view kAttachments = "volumeattachments.storage.k8s.io";
constexpr std::string_view kMigratedPlugins = "storage.alpha.kubernetes.io/migrated-plugins";

// All that decisions depend on, so that a change of anything else wakes no pod.
auto Gist(const ClaimFacts& claim) {
  return std::tuple(
      std::string(BytesAt(claim.object->bytes, {corev1::PersistentVolumeClaim::kSpecFieldNumber})),
      claim.terms.class_name, claim.selected_node, claim.controller_uid, claim.is_bind_completed,
      claim.is_terminating, claim.phase == StoragePhase::kLost);
}

auto Gist(const VolumeFacts& volume) {
  return std::tuple(
      std::string(BytesAt(volume.object->bytes, {corev1::PersistentVolume::kSpecFieldNumber})),
      volume.terms.class_name, volume.labels, volume.is_terminating, volume.is_free());
}

template <typename Facts>
auto Gist(const Facts* facts) {
  return facts != nullptr ? std::optional(Gist(*facts)) : std::nullopt;
}

template <typename Value>
const Value* Find(const StringMap<Value>& map, std::string_view key) {
  const auto at = map.find(key);
  return at != map.end() ? &at->second : nullptr;
}

}  // namespace

bool Storage::Reads(std::string_view resource) {
  return IsOneOf(resource, {kClaims, kVolumes, kStorageClasses, kCsiNodes, kDrivers, kCapacities,
                            kAttachments});
}

bool Storage::Observe(const Event& event) {
  const Object& object = *event.object;
  if (object.Is(kClaims)) return ObserveClaim(event);
  if (object.Is(kVolumes)) return ObserveVolume(event);
  if (object.Is(kCsiNodes)) return ObserveCsiNode(event);
  if (object.Is(kDrivers)) return ObserveDriver(event);
  if (object.Is(kAttachments)) return ObserveAttachment(event);
  object.Is(kCapacities) ? ObserveCapacity(event) : inventory_.Observe(event);
  return true;
}

void Storage::CountUse(const PodVolumes& pod, int sign) {
  for (const PodVolumes::Claim& claim : pod.claims) {
    if (claim.is_ephemeral) continue;
    const int64_t uses = uses_by_claim_[claim.key] += sign;
    if (uses == 0) uses_by_claim_.erase(claim.key);
  }
}

int64_t Storage::UsesOf(std::string_view claim_key) const {
  const int64_t* uses = Find(uses_by_claim_, claim_key);
  return uses != nullptr ? *uses : 0;
}

const Storage::Limits* Storage::LimitsOf(std::string_view node) const {
  return Find(limits_by_node_, node);
}

const StringMap<Storage::Attachment>* Storage::AttachmentsOf(std::string_view node) const {
  return Find(attachments_by_node_, node);
}

bool Storage::ObserveClaim(const Event& event) {
  const auto before = Gist(inventory_.FindClaim(event.object->key));
  inventory_.Observe(event);
  return before != Gist(inventory_.FindClaim(event.object->key));
}

bool Storage::ObserveVolume(const Event& event) {
  const auto before = Gist(inventory_.FindVolume(event.object->name()));
  inventory_.Observe(event);
  return before != Gist(inventory_.FindVolume(event.object->name()));
}

bool Storage::ObserveCsiNode(const Event& event) {
  Limits limits;
  if (event.after() != nullptr) {
    const auto node = Parse<storagev1::CSINode>(event.object->bytes);
    limits.counts_portworx_plugin = Contains(
        Split(LabelOf(node.metadata().annotations(), kMigratedPlugins), ','), kPortworxPlugin);
    for (const storagev1::CSINodeDriver& driver : node.spec().drivers()) {
      if (driver.allocatable().has_count())
        limits.volumes_by_driver[driver.name()] = driver.allocatable().count();
    }
  }
  const std::string_view name = event.object->name();
  if (limits.volumes_by_driver.empty()) return limits_by_node_.erase(name) > 0;
  return std::exchange(limits_by_node_[name], limits) != limits;
}

bool Storage::ObserveDriver(const Event& event) {
  if (event.after() != nullptr &&
      Parse<storagev1::CSIDriver>(event.object->bytes).spec().storage_capacity())
    return publishers_.emplace(event.object->name()).second;
  return publishers_.erase(event.object->name()) > 0;
}

void Storage::ObserveCapacity(const Event& event) {
  capacities_.erase(event.object->key);
  const auto capacity = Parse<storagev1::CSIStorageCapacity>(event.object->bytes);
  if (event.after() == nullptr || !capacity.has_node_topology()) return;
  const util::Quantity& largest =
      capacity.has_maximum_volume_size() ? capacity.maximum_volume_size() : capacity.capacity();
  capacities_[event.object->key] = {capacity.storage_class_name(),
                                    Quantity::Of(largest.text()).Units(),
                                    Selector(capacity.node_topology())};
}

bool Storage::ObserveAttachment(const Event& event) {
  // The spec cannot change, so a modification is no news.
  const auto attachment = Parse<storagev1::VolumeAttachment>(event.object->bytes);
  const storagev1::VolumeAttachmentSpec& spec = attachment.spec();
  StringMap<Attachment>& on_node = attachments_by_node_[spec.node_name()];
  if (event.after() != nullptr) {
    return on_node
        .try_emplace(event.object->name(),
                     Attachment{spec.attacher(), spec.source().persistent_volume_name()})
        .second;
  }
  on_node.erase(event.object->name());
  if (on_node.empty()) attachments_by_node_.erase(spec.node_name());
  return true;
}

}  // namespace muster
