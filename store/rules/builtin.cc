#include "store/rules/builtin.h"

#include "store/rules/kinds.h"
#include "store/schema/proto/authentication_v1.pb.h"
#include "store/schema/proto/authorization_v1.pb.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/schema/proto/internal.pb.h"
#include "store/schema/proto/kubelet_pin.pb.h"
#include "store/schema/proto/resource_admission.pb.h"

namespace muster {
namespace {

constexpr std::string_view kAdmission = "admissionregistration.k8s.io/v1";
constexpr std::string_view kAuthentication = "authentication.k8s.io/v1";
constexpr std::string_view kAuthorization = "authorization.k8s.io/v1";

template <typename T>
const Rules& Unstored() {
  static const KindRules<T> kRules({.is_unstored = true});
  return kRules;
}

template <typename T>
const Rules& AboutCaller() {
  static const KindRules<T> kRules({.is_unstored = true, .is_about_caller = true});
  return kRules;
}

std::vector<BuiltinRow> UnstoredAndInternalRows() {
  using enum BuiltinRow::Scope;
  // clang-format off
  return {
      {"v1", "bindings", Unstored<corev1::Binding>(), kNamespaced},
      {kAuthentication, "selfsubjectreviews", AboutCaller<authenticationv1::SelfSubjectReview>()},
      {kAuthentication, "tokenreviews", Unstored<authenticationv1::TokenReview>()},
      {kAuthorization, "localsubjectaccessreviews",
       Unstored<authorizationv1::LocalSubjectAccessReview>(), kNamespaced},
      {kAuthorization, "selfsubjectaccessreviews",
       AboutCaller<authorizationv1::SelfSubjectAccessReview>()},
      {kAuthorization, "selfsubjectrulesreviews",
       AboutCaller<authorizationv1::SelfSubjectRulesReview>()},
      {kAuthorization, "subjectaccessreviews", Unstored<authorizationv1::SubjectAccessReview>()},
      {kInternalVersion, "foreignkinds", Shared<KindRules<internal::ForeignKind>>(), kCluster},
      {kInternalVersion, "gaps", Shared<KindRules<internal::Gap>>(), kCluster},
      {kInternalVersion, "kubeletpins", Shared<KindRules<internal::KubeletPin>>(), kCluster},
      {kInternalVersion, "imageusages", Shared<KindRules<internal::ImageUsage>>(), kCluster},
      {kInternalVersion, "resourceadmissions", Shared<KindRules<internal::ResourceAdmission>>(),
       kCluster},
      {kInternalVersion, "settings", Shared<KindRules<internal::Settings>>(), kCluster},
      {kInternalVersion, "staticminions", Shared<KindRules<internal::StaticMinion>>(), kCluster},
  };
  // clang-format on
}

}  // namespace

std::vector<BuiltinRow> BuiltinRows() {
  using enum BuiltinRow::Scope;
  // clang-format off
  std::vector<BuiltinRow> rows = {
      {"v1", "configmaps", ConfigMapRules(), kNamespaced, "cm"},
      {"v1", "endpoints", EndpointsRules(), kNamespaced, "ep"},
      {"v1", "events", EventRules(), kNamespaced, "ev", "",
       "involvedObject.kind,involvedObject.namespace,involvedObject.name,involvedObject.uid,"
       "involvedObject.apiVersion,involvedObject.resourceVersion,involvedObject.fieldPath,"
       "reason,source=source.component,type,reportingComponent"},
      {"v1", "limitranges", LimitRangeRules(), kNamespaced, "limits"},
      {"v1", "namespaces", NamespaceRules(), kCluster, "ns", "", "status.phase"},
      {"v1", "nodes", NodeRules(), kCluster, "no", "", "spec.unschedulable"},
      {"v1", "persistentvolumeclaims", PersistentVolumeClaimRules(), kNamespaced, "pvc"},
      {"v1", "persistentvolumes", PersistentVolumeRules(), kCluster, "pv"},
      {"v1", "pods", PodRules(), kNamespaced, "po", "all",
       "spec.restartPolicy,spec.serviceAccountName,spec.nodeName,spec.hostNetwork,"
       "spec.schedulerName,status.phase,status.nominatedNodeName,status.podIP,"
       "status.podIPs=status.podIP,spec.host=spec.nodeName"},
      {"v1", "podtemplates", PodTemplateRules(), kNamespaced},
      {"v1", "replicationcontrollers", ReplicationControllerRules(), kNamespaced, "rc", "all",
       "status.replicas"},
      {"v1", "resourcequotas", ResourceQuotaRules(), kNamespaced, "quota"},
      {"v1", "secrets", SecretRules(), kNamespaced, "", "", "type"},
      {"v1", "serviceaccounts", ServiceAccountRules(), kNamespaced, "sa"},
      {"v1", "services", ServiceRules(), kNamespaced, "svc", "all", "spec.clusterIP,spec.type"},
      {kAdmission, "mutatingwebhookconfigurations", MutatingWebhookConfigurationRules(), kCluster,
       "", "api-extensions"},
      {kAdmission, "validatingadmissionpolicies", ValidatingAdmissionPolicyRules(), kCluster, "",
       "api-extensions"},
      {kAdmission, "validatingadmissionpolicybindings", ValidatingAdmissionPolicyBindingRules(),
       kCluster, "", "api-extensions"},
      {kAdmission, "validatingwebhookconfigurations", ValidatingWebhookConfigurationRules(),
       kCluster, "", "api-extensions"},
      {"apiextensions.k8s.io/v1", "customresourcedefinitions", CustomResourceDefinitionRules(),
       kCluster, "crd,crds", "api-extensions"},
      {"apiregistration.k8s.io/v1", "apiservices", APIServiceRules(), kCluster, "",
       "api-extensions"},
      {"apps/v1", "controllerrevisions", ControllerRevisionRules(), kNamespaced},
      {"apps/v1", "daemonsets", DaemonSetRules(), kNamespaced, "ds", "all"},
      {"apps/v1", "deployments", DeploymentRules(), kNamespaced, "deploy", "all"},
      {"apps/v1", "replicasets", ReplicaSetRules(), kNamespaced, "rs", "all"},
      {"apps/v1", "statefulsets", StatefulSetRules(), kNamespaced, "sts", "all"},
      {"autoscaling/v2", "horizontalpodautoscalers", HorizontalPodAutoscalerRules(), kNamespaced,
       "hpa", "all"},
      {"autoscaling/v1", "horizontalpodautoscalers", HorizontalPodAutoscalerV1Rules(), kNamespaced,
       "hpa", "all"},
      {"batch/v1", "cronjobs", CronJobRules(), kNamespaced, "cj", "all"},
      {"batch/v1", "jobs", JobRules(), kNamespaced, "", "all",
       "status.successful=status.succeeded"},
      {"certificates.k8s.io/v1", "certificatesigningrequests", CertificateSigningRequestRules(),
       kCluster, "csr", "", "spec.signerName"},
      {"coordination.k8s.io/v1", "leases", LeaseRules(), kNamespaced},
      {"discovery.k8s.io/v1", "endpointslices", EndpointSliceRules(), kNamespaced},
      {"events.k8s.io/v1", "events", EventsApiRules(), kNamespaced, "ev", "",
       "reportingController=reportingComponent,reason,regarding.kind=involvedObject.kind,"
       "regarding.namespace=involvedObject.namespace,regarding.name=involvedObject.name,"
       "regarding.uid=involvedObject.uid,regarding.apiVersion=involvedObject.apiVersion,"
       "regarding.resourceVersion=involvedObject.resourceVersion,"
       "regarding.fieldPath=involvedObject.fieldPath,type", "events"},
      {"networking.k8s.io/v1", "ingressclasses", IngressClassRules(), kCluster},
      {"networking.k8s.io/v1", "ingresses", IngressRules(), kNamespaced, "ing"},
      {"networking.k8s.io/v1", "ipaddresses", IPAddressRules(), kCluster, "ip"},
      {"networking.k8s.io/v1", "networkpolicies", NetworkPolicyRules(), kNamespaced, "netpol"},
      {"networking.k8s.io/v1", "servicecidrs", ServiceCIDRRules(), kCluster},
      {"node.k8s.io/v1", "runtimeclasses", RuntimeClassRules(), kCluster},
      {"policy/v1", "poddisruptionbudgets", PodDisruptionBudgetRules(), kNamespaced, "pdb"},
      {"rbac.authorization.k8s.io/v1", "clusterrolebindings", ClusterRoleBindingRules(), kCluster},
      {"rbac.authorization.k8s.io/v1", "clusterroles", ClusterRoleRules(), kCluster},
      {"rbac.authorization.k8s.io/v1", "rolebindings", RoleBindingRules(), kNamespaced},
      {"rbac.authorization.k8s.io/v1", "roles", RoleRules(), kNamespaced},
      {"resource.k8s.io/v1", "deviceclasses", DeviceClassRules(), kCluster},
      {"resource.k8s.io/v1", "resourceclaims", ResourceClaimRules(), kNamespaced},
      {"resource.k8s.io/v1", "resourceclaimtemplates", ResourceClaimTemplateRules(), kNamespaced},
      {"resource.k8s.io/v1", "resourceslices", ResourceSliceRules(), kCluster, "", "",
       "spec.driver,spec.nodeName"},
      {"scheduling.k8s.io/v1", "priorityclasses", PriorityClassRules(), kCluster, "pc"},
      {"storage.k8s.io/v1", "csidrivers", CSIDriverRules(), kCluster},
      {"storage.k8s.io/v1", "csinodes", CSINodeRules(), kCluster},
      {"storage.k8s.io/v1", "csistoragecapacities", CSIStorageCapacityRules(), kNamespaced},
      {"storage.k8s.io/v1", "storageclasses", StorageClassRules(), kCluster, "sc"},
      {"storage.k8s.io/v1", "volumeattachments", VolumeAttachmentRules(), kCluster},
      {"storage.k8s.io/v1", "volumeattributesclasses", VolumeAttributesClassRules(), kCluster,
       "vac"},
  };
  // clang-format on
  for (const BuiltinRow& row : UnstoredAndInternalRows()) rows.push_back(row);
  return rows;
}

}  // namespace muster
