#include "store/rules/admission/quota.h"
#include "store/rules/kinds.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/schema/proto/node_v1.pb.h"
#include "store/schema/proto/policy_v1.pb.h"
#include "store/schema/proto/storage_v1.pb.h"
namespace muster {
const Rules& LimitRangeRules() { return Shared<KindRules<corev1::LimitRange>>(); }
const Rules& PersistentVolumeClaimRules() {
  return Shared<KindRules<corev1::PersistentVolumeClaim>>();
}
const Rules& PersistentVolumeRules() { return Shared<KindRules<corev1::PersistentVolume>>(); }
const Rules& ResourceQuotaRules() { return Shared<KindRules<corev1::ResourceQuota>>(); }
const Rules& RuntimeClassRules() { return Shared<KindRules<nodev1::RuntimeClass>>(); }
const Rules& PodDisruptionBudgetRules() {
  return Shared<KindRules<policyv1::PodDisruptionBudget>>();
}
const Rules& CSIDriverRules() { return Shared<KindRules<storagev1::CSIDriver>>(); }
const Rules& CSINodeRules() { return Shared<KindRules<storagev1::CSINode>>(); }
const Rules& CSIStorageCapacityRules() {
  return Shared<KindRules<storagev1::CSIStorageCapacity>>();
}
const Rules& StorageClassRules() { return Shared<KindRules<storagev1::StorageClass>>(); }
const Rules& VolumeAttachmentRules() { return Shared<KindRules<storagev1::VolumeAttachment>>(); }
const Rules& VolumeAttributesClassRules() {
  return Shared<KindRules<storagev1::VolumeAttributesClass>>();
}
absl::Status ChargeQuotas(const Resource&, std::string_view, const Message&, const Message*,
                          Context&) {
  return absl::OkStatus();
}
}  // namespace muster
