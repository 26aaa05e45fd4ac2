#include "controller/volumes/model/reservation.h"

#include "controller/volumes/model/annotations.h"
#include "store/codec/protobuf.h"
#include "store/schema/proto/core_v1.pb.h"

namespace muster {

Request ReserveVolume(const VolumeFacts& volume, const ClaimFacts& claim) {
  auto reserved = Parse<corev1::PersistentVolume>(volume.object->Versioned());
  if (!volume.IsPromisedTo(claim))
    Slot(reserved.mutable_metadata()->mutable_annotations(), kBoundByController) = "yes";
  const MetadataView metadata = claim.object->metadata();
  corev1::ObjectReference& reference = *reserved.mutable_spec()->mutable_claim_ref();
  reference.Clear();
  reference.set_api_version("v1");
  reference.set_kind("PersistentVolumeClaim");
  reference.set_namespace_(std::string(metadata.namespace_name()));
  reference.set_name(std::string(metadata.name()));
  reference.set_uid(std::string(metadata.uid()));
  reference.set_resource_version(std::to_string(claim.object->revision));
  return UpdateRequest(reserved);
}

Request SelectNodeFor(const ClaimFacts& claim, std::string_view node) {
  auto annotated = Parse<corev1::PersistentVolumeClaim>(claim.object->Versioned());
  Slot(annotated.mutable_metadata()->mutable_annotations(), kSelectedNode) = node;
  return UpdateRequest(annotated);
}

}  // namespace muster
