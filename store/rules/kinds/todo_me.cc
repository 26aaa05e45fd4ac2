#include "store/rules/admission/quota.h"
#include "store/rules/kinds.h"
#include "store/schema/proto/apiextensions_v1.pb.h"
#include "store/schema/proto/rbac_v1.pb.h"
namespace muster {
const Rules& CustomResourceDefinitionRules() {
  return Shared<KindRules<apiextensionsv1::CustomResourceDefinition>>();
}
const Rules& ClusterRoleBindingRules() { return Shared<KindRules<rbacv1::ClusterRoleBinding>>(); }
const Rules& ClusterRoleRules() { return Shared<KindRules<rbacv1::ClusterRole>>(); }
const Rules& RoleBindingRules() { return Shared<KindRules<rbacv1::RoleBinding>>(); }
const Rules& RoleRules() { return Shared<KindRules<rbacv1::Role>>(); }
}  // namespace muster
