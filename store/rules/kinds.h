// The rules of each built-in kind. builtin.cc joins them to their names.
#pragma once

#include "store/rules/rules.h"

namespace muster {

const Rules& APIServiceRules();
const Rules& CSIDriverRules();
const Rules& CSINodeRules();
const Rules& CSIStorageCapacityRules();
const Rules& CertificateSigningRequestRules();
const Rules& ClusterRoleRules();
const Rules& ClusterRoleBindingRules();
const Rules& ConfigMapRules();
const Rules& ControllerRevisionRules();
const Rules& CronJobRules();
const Rules& CustomResourceDefinitionRules();
const Rules& DaemonSetRules();
const Rules& DeploymentRules();
const Rules& DeviceClassRules();
const Rules& EndpointSliceRules();
const Rules& EndpointsRules();
const Rules& EventRules();
const Rules& EventsApiRules();
const Rules& HorizontalPodAutoscalerRules();
const Rules& HorizontalPodAutoscalerV1Rules();
const Rules& IPAddressRules();
const Rules& IngressRules();
const Rules& IngressClassRules();
const Rules& JobRules();
const Rules& LeaseRules();
const Rules& LimitRangeRules();
const Rules& MutatingWebhookConfigurationRules();
const Rules& NamespaceRules();
const Rules& NetworkPolicyRules();
const Rules& NodeRules();
const Rules& PersistentVolumeRules();
const Rules& PersistentVolumeClaimRules();
const Rules& PodRules();
const Rules& PodDisruptionBudgetRules();
const Rules& PodTemplateRules();
const Rules& PriorityClassRules();
const Rules& ReplicaSetRules();
const Rules& ReplicationControllerRules();
const Rules& ResourceClaimRules();
const Rules& ResourceClaimTemplateRules();
const Rules& ResourceQuotaRules();
const Rules& ResourceSliceRules();
const Rules& RoleRules();
const Rules& RoleBindingRules();
const Rules& RuntimeClassRules();
const Rules& SecretRules();
const Rules& ServiceRules();
const Rules& ServiceAccountRules();
const Rules& ServiceCIDRRules();
const Rules& StatefulSetRules();
const Rules& StorageClassRules();
const Rules& ValidatingAdmissionPolicyRules();
const Rules& ValidatingAdmissionPolicyBindingRules();
const Rules& ValidatingWebhookConfigurationRules();
const Rules& VolumeAttachmentRules();
const Rules& VolumeAttributesClassRules();

}  // namespace muster
