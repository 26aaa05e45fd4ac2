#include "store/rules/admission/quota.h"
#include "store/rules/kinds.h"
#include "store/schema/proto/apps_v1.pb.h"
#include "store/schema/proto/autoscaling_v1.pb.h"
#include "store/schema/proto/autoscaling_v2.pb.h"
#include "store/schema/proto/batch_v1.pb.h"
#include "store/schema/proto/certificates_v1.pb.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/schema/proto/discovery_v1.pb.h"
#include "store/schema/proto/events_v1.pb.h"
#include "store/schema/proto/networking_v1.pb.h"
#include "store/schema/proto/resource_v1.pb.h"
namespace muster {
const Rules& EndpointsRules() { return Shared<KindRules<corev1::Endpoints>>(); }
const Rules& ControllerRevisionRules() { return Shared<KindRules<appsv1::ControllerRevision>>(); }
const Rules& DaemonSetRules() { return Shared<KindRules<appsv1::DaemonSet>>(); }
const Rules& DeploymentRules() { return Shared<KindRules<appsv1::Deployment>>(); }
const Rules& StatefulSetRules() { return Shared<KindRules<appsv1::StatefulSet>>(); }
const Rules& HorizontalPodAutoscalerRules() {
  return Shared<KindRules<autoscalingv2::HorizontalPodAutoscaler>>();
}
const Rules& HorizontalPodAutoscalerV1Rules() {
  return Shared<KindRules<autoscalingv1::HorizontalPodAutoscaler>>();
}
const Rules& CronJobRules() { return Shared<KindRules<batchv1::CronJob>>(); }
const Rules& JobRules() { return Shared<KindRules<batchv1::Job>>(); }
const Rules& CertificateSigningRequestRules() {
  return Shared<KindRules<certificatesv1::CertificateSigningRequest>>();
}
const Rules& EndpointSliceRules() { return Shared<KindRules<discoveryv1::EndpointSlice>>(); }
const Rules& EventsApiRules() { return Shared<KindRules<eventsv1::Event>>(); }
const Rules& IngressClassRules() { return Shared<KindRules<networkingv1::IngressClass>>(); }
const Rules& IngressRules() { return Shared<KindRules<networkingv1::Ingress>>(); }
const Rules& IPAddressRules() { return Shared<KindRules<networkingv1::IPAddress>>(); }
const Rules& NetworkPolicyRules() { return Shared<KindRules<networkingv1::NetworkPolicy>>(); }
const Rules& ServiceCIDRRules() { return Shared<KindRules<networkingv1::ServiceCIDR>>(); }
const Rules& DeviceClassRules() { return Shared<KindRules<resourcev1::DeviceClass>>(); }
const Rules& ResourceClaimRules() { return Shared<KindRules<resourcev1::ResourceClaim>>(); }
const Rules& ResourceClaimTemplateRules() {
  return Shared<KindRules<resourcev1::ResourceClaimTemplate>>();
}
const Rules& ResourceSliceRules() { return Shared<KindRules<resourcev1::ResourceSlice>>(); }
}  // namespace muster
