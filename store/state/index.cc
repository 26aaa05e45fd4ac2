#include "store/state/index.h"

#include "store/access/user.h"
#include "store/codec/protobuf.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/schema/proto/rbac_v1.pb.h"
#include "store/schema/proto/scheduling_v1.pb.h"

namespace muster {
namespace {

void AddAllocations(const corev1::ServiceSpec& spec, Terms& terms) {
  for (const std::string& ip : spec.cluster_ips()) {
    if (ip != "None") terms.push_back(HoldsClusterIp(ip));
  }
  for (const auto& port : spec.ports()) {
    if (port.node_port() != 0) terms.push_back(HoldsNodePort(port.node_port()));
  }
  if (spec.health_check_node_port() != 0)
    terms.push_back(HoldsNodePort(spec.health_check_node_port()));
}

// The two kinds of binding have the same fields.
void AddSubjects(const rbacv1::RoleBinding& binding, Terms& terms) {
  for (const rbacv1::Subject& subject : binding.subjects()) {
    const std::string& home =
        subject.namespace_().empty() ? binding.metadata().namespace_() : subject.namespace_();
    terms.push_back(subject.kind() == "Group" ? BindsGroup(subject.name())
                    : subject.kind() == "User"
                        ? BindsUser(subject.name())
                        : BindsUser(Concat(kServiceAccountPrefix, home, ":", subject.name())));
  }
}

}  // namespace

Terms TermsOf(const Object& object) {
  Terms terms;
  bool is_controlled = false;
  for (const WireField& field : WireFields(object.metadata().bytes())) {
    if (field.number != metav1::ObjectMeta::kOwnerReferencesFieldNumber) continue;
    terms.push_back(OwnedBy(BytesAt(field.bytes, {metav1::OwnerReference::kUidFieldNumber})));
    is_controlled |=
        FindField(field.bytes, metav1::OwnerReference::kControllerFieldNumber).integer != 0;
  }
  if (!is_controlled &&
      (object.Is(kPods) || object.Is(kReplicaSets) || object.Is(kControllerRevisions)))
    terms.push_back(Uncontrolled());
  if (object.Is(kPods)) {
    if (const auto node = NodeOfPod(object.bytes); !node.empty()) terms.push_back(PodsOnNode(node));
  } else if (object.Is(kRoleBindings) || object.Is(kClusterRoleBindings)) {
    AddSubjects(Parse<rbacv1::RoleBinding>(object.bytes), terms);
  } else if (object.Is(kServices)) {
    AddAllocations(Parse<corev1::Service>(object.bytes).spec(), terms);
  } else if (object.Is(kPriorityClasses) &&
             Parse<schedulingv1::PriorityClass>(object.bytes).global_default()) {
    terms.push_back(DefaultPriorityClass());
  }
  std::ranges::sort(terms);
  terms.erase(std::unique(terms.begin(), terms.end()), terms.end());
  return terms;
}

std::string_view NodeOfPod(std::string_view pod) {
  return BytesAt(pod, {corev1::Pod::kSpecFieldNumber, corev1::PodSpec::kNodeNameFieldNumber});
}

}  // namespace muster
