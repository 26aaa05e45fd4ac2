#include "controller/volumes/model/facts.h"

#include <array>

#include "controller/volumes/model/annotations.h"
#include "store/base/text.h"
#include "store/codec/protobuf.h"
#include "store/rules/kinds/volume.h"
#include "store/rules/resource_list.h"
#include "store/schema/proto/storage_v1.pb.h"

namespace muster {
namespace {

constexpr auto kPhaseNames = std::to_array<std::string_view>(
    {"Pending", "Available", "Bound", "Released", "Failed", "Lost"});
constexpr auto kModeNames = std::to_array<std::string_view>(
    {"ReadWriteOncePod", "ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany"});

StoragePhase ReadPhase(std::string_view name) {
  const auto* const at = std::ranges::find(kPhaseNames, name);
  return static_cast<StoragePhase>(at != kPhaseNames.end() ? at - kPhaseNames.begin() : 0);
}

uint8_t ReadModes(const Repeated<std::string>& names) {
  uint8_t modes = 0;
  for (size_t bit = 0; bit < kModeNames.size(); ++bit) {
    if (Contains(names, kModeNames.at(bit))) modes |= 1U << bit;
  }
  return modes;
}

template <typename Message>
StorageTerms ReadTerms(const Message& message, const ResourceList& size) {
  const auto& spec = message.spec();
  const std::string* annotated = Lookup(message.metadata().annotations(), kClassAnnotation);
  return {.class_name = annotated != nullptr ? *annotated : spec.storage_class_name(),
          .attributes_class = spec.volume_attributes_class_name(),
          .is_block = spec.volume_mode() == "Block",
          .access_modes = ReadModes(spec.access_modes()),
          .bytes = AmountOf(size, kStorage).Units()};
}

// Kubernetes passes over `matchFields` here, though they keep a term from being empty.
StorageReach ReadReach(const corev1::VolumeNodeAffinity& affinity) {
  if (!affinity.has_required()) return {};
  std::vector<Selector> terms;
  for (const corev1::NodeSelectorTerm& term : affinity.required().node_selector_terms()) {
    std::vector<Requirement> requirements;
    for (const auto& each : term.match_expressions()) {
      requirements.push_back(
          {each.key(),
           Requirement::ParseOperator(each.operator_()).value_or(Requirement::Operator::kIn),
           {each.values().begin(), each.values().end()}});
    }
    if (!requirements.empty() || !term.match_fields().empty())
      terms.emplace_back(std::move(requirements));
  }
  return {std::move(terms)};
}

StorageReach ReadReach(const Repeated<corev1::TopologySelectorTerm>& topologies) {
  if (topologies.empty()) return {};
  std::vector<Selector> terms;
  for (const corev1::TopologySelectorTerm& term : topologies) {
    std::vector<Requirement> requirements;
    for (const auto& each : term.match_label_expressions()) {
      requirements.push_back(
          {each.key(), Requirement::Operator::kIn, {each.values().begin(), each.values().end()}});
    }
    if (!requirements.empty()) terms.emplace_back(std::move(requirements));
  }
  return {std::move(terms)};
}

}  // namespace

std::string_view NameOf(StoragePhase phase) { return kPhaseNames.at(static_cast<size_t>(phase)); }

std::string StorageTerms::Family() const {
  return Concat(class_name, "/", attributes_class, is_block ? "/block" : "/files");
}

ClaimFacts ClaimFacts::Read(const ObjectPtr& object) {
  const auto claim = Parse<corev1::PersistentVolumeClaim>(object->bytes);
  const Labels& annotations = claim.metadata().annotations();
  ClaimFacts facts{.object = object,
                   .terms = ReadTerms(claim, claim.spec().resources().requests()),
                   .selector = Selector(claim.spec().selector()),
                   .phase = ReadPhase(claim.status().phase()),
                   .granted_modes = ReadModes(claim.status().access_modes()),
                   .created_seconds = claim.metadata().creation_timestamp().seconds(),
                   .volume_name = claim.spec().volume_name(),
                   .names_class = claim.spec().has_storage_class_name() ||
                                  Lookup(annotations, kClassAnnotation) != nullptr,
                   .is_bind_completed = Lookup(annotations, kBindCompleted) != nullptr,
                   .is_terminating = claim.metadata().has_deletion_timestamp()};
  if (const std::string* node = Lookup(annotations, kSelectedNode)) facts.selected_node = *node;
  for (const metav1::OwnerReference& owner : claim.metadata().owner_references()) {
    if (owner.controller()) facts.controller_uid = owner.uid();
  }
  return facts;
}

VolumeFacts VolumeFacts::Read(const ObjectPtr& object) {
  const auto volume = Parse<corev1::PersistentVolume>(object->bytes);
  const corev1::PersistentVolumeSpec& spec = volume.spec();
  VolumeFacts facts{.object = object,
                    .terms = ReadTerms(volume, spec.capacity()),
                    .reach = ReadReach(spec.node_affinity()),
                    .disk = CsiDiskOf(volume),
                    .is_csi = spec.source().has_csi(),
                    .phase = ReadPhase(volume.status().phase()),
                    .claim_uid = spec.claim_ref().uid(),
                    .is_terminating = volume.metadata().has_deletion_timestamp()};
  if (spec.has_claim_ref()) {
    facts.claim_key =
        Key{kClaims, spec.claim_ref().namespace_(), spec.claim_ref().name()}.ToString();
  }
  for (const util::StringEntry& label : volume.metadata().labels())
    facts.labels.push_back(Concat(label.key(), "=", label.value()));
  return facts;
}

StorageClassFacts StorageClassFacts::Read(const ObjectPtr& object) {
  const auto storage_class = Parse<storagev1::StorageClass>(object->bytes);
  return {.object = object,
          .provisioner = storage_class.provisioner(),
          .waits_for_consumer = storage_class.volume_binding_mode() == "WaitForFirstConsumer",
          .reach = ReadReach(storage_class.allowed_topologies())};
}

}  // namespace muster
