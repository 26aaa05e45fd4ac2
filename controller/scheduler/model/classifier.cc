#include "controller/scheduler/model/classifier.h"

#include "controller/scheduler/model/read_pod.h"
#include "store/codec/protobuf.h"
#include "store/schema/proto/core_v1.pb.h"

namespace muster {
namespace {

using corev1::Affinity;
using corev1::Container;
using corev1::ContainerStatus;
using corev1::Pod;
using corev1::PodSpec;
using corev1::PodStatus;
using corev1::Volume;
using corev1::VolumeSource;
using metav1::ObjectMeta;

constexpr size_t kMostUnused = 1024;

template <typename... Numbers>
constexpr uint64_t Bits(Numbers... numbers) {
  return ((uint64_t{1} << numbers) | ...);
}

constexpr uint64_t kConstraintFields =
    Bits(PodSpec::kNodeSelectorFieldNumber, PodSpec::kSchedulerNameFieldNumber,
         PodSpec::kTolerationsFieldNumber);
constexpr uint64_t kContainerLists =
    Bits(PodSpec::kContainersFieldNumber, PodSpec::kInitContainersFieldNumber);
constexpr uint64_t kAmountFields =
    Bits(PodSpec::kOverheadFieldNumber, PodSpec::kResourcesFieldNumber);
constexpr uint64_t kWholeSpecFields =
    kConstraintFields | kAmountFields |
    Bits(PodSpec::kAffinityFieldNumber, PodSpec::kPriorityFieldNumber,
         PodSpec::kPreemptionPolicyFieldNumber, PodSpec::kTopologySpreadConstraintsFieldNumber,
         PodSpec::kResourceClaimsFieldNumber);
constexpr uint64_t kContainerDemands =
    Bits(Container::kPortsFieldNumber, Container::kResourcesFieldNumber,
         Container::kRestartPolicyFieldNumber);
constexpr uint64_t kContainerFields =
    kContainerDemands | Bits(Container::kNameFieldNumber, Container::kImageFieldNumber);
constexpr uint64_t kDiskKinds = Bits(
    VolumeSource::kGcePersistentDiskFieldNumber, VolumeSource::kAwsElasticBlockStoreFieldNumber,
    VolumeSource::kIscsiFieldNumber, VolumeSource::kRbdFieldNumber);
constexpr uint64_t kVolumeKinds =
    kDiskKinds | Bits(VolumeSource::kPersistentVolumeClaimFieldNumber,
                      VolumeSource::kCinderFieldNumber, VolumeSource::kAzureFileFieldNumber,
                      VolumeSource::kVsphereVolumeFieldNumber, VolumeSource::kAzureDiskFieldNumber,
                      VolumeSource::kPortworxVolumeFieldNumber);

bool IsAmong(uint32_t number, uint64_t fields) {
  return number < 64 && (fields >> number & 1) != 0;
}

void AddFields(Appender& out, std::string_view message, uint64_t fields) {
  for (const WireField& field : WireFields(message)) {
    if (IsAmong(field.number, fields)) out.Add(field.whole);
  }
}

void AddPartOf(Appender& out, const WireField& message, uint64_t fields) {
  AddMessageField(out, message.number, [&] { AddFields(out, message.bytes, fields); });
}

uint32_t KindOfVolume(std::string_view volume) {
  return WireFields(BytesAt(volume, {Volume::kSourceFieldNumber}))->number;
}

// Returns whether the pod has an ephemeral volume, whose claim is named after the pod.
bool AddRelevantSpec(Appender& out, std::string_view spec) {
  bool has_ephemeral = false;
  for (const WireField& field : WireFields(spec)) {
    if (IsAmong(field.number, kWholeSpecFields)) {
      out.Add(field.whole);
    } else if (IsAmong(field.number, kContainerLists)) {
      AddPartOf(out, field, kContainerFields);
    } else if (field.number == PodSpec::kVolumesFieldNumber) {
      const uint32_t kind = KindOfVolume(field.bytes);
      if (IsAmong(kind, kVolumeKinds)) AddPartOf(out, field, Bits(Volume::kSourceFieldNumber));
      if (kind == VolumeSource::kEphemeralFieldNumber) {
        out.Add(field.whole);
        has_ephemeral = true;
      }
    }
  }
  return has_ephemeral;
}

void AddRelevantMetadata(Appender& out, std::string_view metadata, bool with_name) {
  const uint64_t whole =
      Bits(ObjectMeta::kNamespaceFieldNumber, ObjectMeta::kLabelsFieldNumber,
           ObjectMeta::kOwnerReferencesFieldNumber) |
      (with_name ? Bits(ObjectMeta::kNameFieldNumber, ObjectMeta::kUidFieldNumber) : 0);
  for (const WireField& field : WireFields(metadata)) {
    if (IsAmong(field.number, whole)) out.Add(field.whole);
    if (field.number == ObjectMeta::kDeletionTimestampFieldNumber)
      AddBytesField(out, field.number, "");
  }
}

void AddRelevantStatus(Appender& out, std::string_view status) {
  for (const WireField& field : WireFields(status)) {
    if (IsAmong(field.number, Bits(PodStatus::kContainerStatusesFieldNumber,
                                   PodStatus::kInitContainerStatusesFieldNumber)) &&
        FindField(field.bytes, ContainerStatus::kResourcesFieldNumber).number != 0) {
      AddPartOf(out, field,
                Bits(ContainerStatus::kNameFieldNumber, ContainerStatus::kResourcesFieldNumber));
    }
  }
}

// Adds a Pod with only the fields that a class is made from. The spec comes first, which a parser
// does not mind.
void AddRelevant(Appender& out, std::string_view pod) {
  bool has_ephemeral = false;
  AddMessageField(out, Pod::kSpecFieldNumber, [&] {
    has_ephemeral = AddRelevantSpec(out, BytesAt(pod, {Pod::kSpecFieldNumber}));
  });
  AddMessageField(out, Pod::kMetadataFieldNumber,
                  [&] { AddRelevantMetadata(out, MetadataView(pod).bytes(), has_ephemeral); });
  AddMessageField(out, Pod::kStatusFieldNumber,
                  [&] { AddRelevantStatus(out, BytesAt(pod, {Pod::kStatusFieldNumber})); });
}

// The three messages that AddRelevant adds, and the keys of the parts that are read from them.
class Relevant {
 public:
  explicit Relevant(std::string_view pod) {
    WireFields fields(pod);
    spec_ = fields->bytes;
    metadata_ = *++fields;
    status_ = (++fields)->bytes;
  }

  void AddIdentity(Appender& out) const {
    AddPartOf(out, metadata_,
              Bits(ObjectMeta::kNamespaceFieldNumber, ObjectMeta::kDeletionTimestampFieldNumber,
                   ObjectMeta::kLabelsFieldNumber));
  }

  void AddConstraints(Appender& out) const {
    AddFields(out, spec_, kConstraintFields);
    AddAffinity(out, Bits(Affinity::kNodeAffinityFieldNumber));
  }

  void AddDemand(Appender& out) const {
    AddConstraints(out);
    // Names matter only to pair containers with their statuses.
    const uint64_t name = status_.empty() ? 0 : Bits(Container::kNameFieldNumber);
    for (const WireField& field : WireFields(spec_)) {
      if (IsAmong(field.number, kContainerLists)) AddPartOf(out, field, kContainerDemands | name);
      if (IsAmong(field.number, kAmountFields) || (field.number == PodSpec::kVolumesFieldNumber &&
                                                   IsAmong(KindOfVolume(field.bytes), kDiskKinds)))
        out.Add(field.whole);
    }
    out.Add(status_);
  }

  void AddRelations(Appender& out, bool with_labels) const {
    AddPartOf(out, metadata_,
              Bits(ObjectMeta::kNamespaceFieldNumber) |
                  (with_labels ? Bits(ObjectMeta::kLabelsFieldNumber) : 0));
    AddFields(out, spec_, Bits(PodSpec::kTopologySpreadConstraintsFieldNumber));
    AddAffinity(out,
                Bits(Affinity::kPodAffinityFieldNumber, Affinity::kPodAntiAffinityFieldNumber));
  }

 private:
  void AddAffinity(Appender& out, uint64_t kinds) const {
    constexpr uint32_t kField = PodSpec::kAffinityFieldNumber;
    AddPartOf(out, {.number = kField, .bytes = BytesAt(spec_, {kField})}, kinds);
  }

  std::string_view spec_;
  WireField metadata_;
  std::string_view status_;
};

}  // namespace

template <typename Part>
template <typename AddKey, typename Make>
std::shared_ptr<const Part> Classifier::Known<Part>::Intern(AddKey add_key, Make make) {
  const std::string key = Encoded(add_key);
  if (const auto at = parts_.find(key); at != parts_.end()) return at->second;
  if (parts_.size() > 2 * kept_ + kMostUnused) {
    absl::erase_if(parts_, [](const auto& entry) { return entry.second.use_count() == 1; });
    kept_ = parts_.size();
  }
  return parts_[std::string_view(key)] = std::make_shared<const Part>(make(key));
}

const ClassifiedPod& Classifier::Classify(const ObjectPtr& pod) {
  if (last_.object == pod) return last_;
  return last_ = {pod,
                  classes_.Intern([&](Appender& out) { AddRelevant(out, pod->bytes); },
                                  [&](std::string_view relevant) { return MakeClass(relevant); })};
}

PodClass Classifier::MakeClass(std::string_view pod) {
  const Relevant relevant(pod);
  thread_local Pod parsed;  // Reused, so that its parts keep their memory.
  Require(parsed.ParseFromArray(pod.data(), static_cast<int>(pod.size())), "stored bytes parse");
  const auto make_constraints = [&](std::string_view /*key*/) {
    Constraints constraints = ReadConstraints(parsed);
    constraints.id = ++last_id_;
    return constraints;
  };
  const auto make_demand = [&](std::string_view /*key*/) {
    Demand demand = ReadDemand(parsed);
    demand.id = ++last_id_;
    demand.constraints =
        constraints_.Intern([&](Appender& out) { relevant.AddConstraints(out); }, make_constraints);
    return demand;
  };
  const bool spreads_by_own_labels =
      std::ranges::any_of(parsed.spec().topology_spread_constraints(),
                          [](const auto& each) { return !each.match_label_keys().empty(); });

  PodClass pod_class = ReadClass(parsed);
  pod_class.id = ++last_id_;
  pod_class.demand = demands_.Intern([&](Appender& out) { relevant.AddDemand(out); }, make_demand);
  pod_class.identity = identities_.Intern([&](Appender& out) { relevant.AddIdentity(out); },
                                          [](std::string_view key) { return Identity(key); });
  pod_class.relations =
      relations_.Intern([&](Appender& out) { relevant.AddRelations(out, spreads_by_own_labels); },
                        [&](std::string_view /*key*/) { return ReadRelations(parsed); });
  return pod_class;
}

}  // namespace muster
